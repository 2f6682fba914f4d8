/* The one way in which an archive of any format becomes files. Whatever paths it is given, it
 * writes only below its root: it creates exclusively, relative to directory descriptors, never
 * follows a link, and keeps to the limits of tree.h. It cannot make setuid or special files.
 *
 * A path is relative to the root, which is "" or "."; surplus slashes and "." are ignored; ".." and
 * a leading slash are refused. Missing parents are created, and directories merge. Files get mode
 * 0644 or 0755 less the umask; nothing is synced. A link's target is data, and may be anything.
 * One writer serves one thread. */
#pragma once

#include "store/format/tree.h"
#include "store/util/stream.h"

/* What happens when an entry's name is taken, and not both are directories. */
enum tree_conflict {
    TREE_REFUSE_MERGING, /* refuses even if both are */
    TREE_REFUSE,
    TREE_KEEP_FIRST,
    TREE_KEEP_LAST, /* as tar does, though a directory is never replaced */
};

struct tree_writer;

/* The root is `name` in the directory `at`, which must stay open. It may be a directory that
 * exists: "." writes into `at` itself. */
struct tree_writer *tree_writer_new(int at, const char *name, enum tree_conflict conflict);

/* From now on files get the store's mode and time, as tree_canonicalise would give them. */
void tree_writer_seal_files(struct tree_writer *writer);

bool tree_writer_directory(struct tree_writer *writer, const char *path, struct error *error);
bool tree_writer_link(struct tree_writer *writer, const char *path, const char *target,
                      struct error *error);

/* `existing` is the path of a file or link below the same root. */
bool tree_writer_hard_link(struct tree_writer *writer, const char *path, const char *existing,
                           struct error *error);

/* The file's bytes go to `*contents`, until tree_writer_close_file. */
bool tree_writer_open_file(struct tree_writer *writer, const char *path, bool executable,
                           struct sink **contents, struct error *error);
bool tree_writer_close_file(struct tree_writer *writer, struct error *error);

/* Opens, writes and closes a file. */
bool tree_writer_file(struct tree_writer *writer, const char *path, bool executable,
                      struct slice contents, struct error *error);

/* Leaves what was written. */
void tree_writer_free(struct tree_writer **writer);
#define AUTO_TREE_WRITER CLEANUP(tree_writer_free) struct tree_writer
