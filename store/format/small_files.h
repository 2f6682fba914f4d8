/* Writes the small files of an archive on several threads, in batches. Making a file costs more
 * than filling it, and on a network's file system it is mostly waiting. For nar_unpack.c. */
#pragma once

#include "store/util/stream.h"

struct small_files;

/* The arguments are those of the tree's own writer, which makes the directories beforehand. */
struct small_files *small_files_new(int at, const char *name, bool seals);

/* Returns whether it takes this file, whose bytes then go to `*contents`. It takes none until the
 * archive has proved to hold many. */
bool small_files_take(struct small_files *files, const char *path, bool executable, uint64_t size,
                      struct sink **contents);

/* Call it after each file. It starts on a batch that is full. */
bool small_files_submit(struct small_files *files, struct error *error);

bool small_files_finish(struct small_files *files, struct error *error);
void small_files_free(struct small_files **files);
