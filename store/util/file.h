/* Whole-file and directory operations. `at` is a directory descriptor, or AT_FDCWD.
 * After a failure, `error->system_code` tells ENOENT from the rest. */
#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include "store/util/buffer.h"
#include "store/util/strings.h"

/* Closes unless negative, and leaves -1. Keeps `errno`. */
void file_close(int *descriptor);
#define AUTO_CLOSE CLEANUP(file_close)

/* closefrom(3), which the glibc of kiln's own package lacks. Safe between fork and exec. */
void file_close_from(int lowest);

/* Moves a descriptor out of an AUTO_CLOSE variable. */
static inline int file_take(int *descriptor)
{
    int taken = *descriptor;
    *descriptor = -1;
    return taken;
}

/* Adds O_CLOEXEC. New files get mode 0666 less the umask. */
bool file_open(int at, const char *path, int flags, int *descriptor, struct error *error);

/* A dangling link exists. */
bool file_exists(int at, const char *path);

/* Appends to `contents`, and refuses a file of more than `limit` bytes. */
bool file_read(int at, const char *path, size_t limit, struct buffer *contents,
               struct error *error);

/* Creates or truncates in place. */
bool file_write(int at, const char *path, struct slice contents, mode_t mode, struct error *error);

/* Readers see the old contents or the new, never a mixture; if `durable`, after a power cut too. */
bool file_replace(int at, const char *path, struct slice contents, mode_t mode, bool durable,
                  struct error *error);

/* Creates a symbolic link, atomically replacing a file or link that is there. */
bool file_replace_link(int at, const char *path, const char *target, struct error *error);

bool file_read_link(int at, const char *path, char **target, struct error *error);

/* "PREFIX.tmp-RANDOM", for the caller to free. */
char *file_temporary_name(const char *prefix);

/* Removes what a file_replace of `path` left when it was killed. No other may be under way. */
void file_remove_temporaries(int at, const char *path);

/* Like `mkdir -p`. */
bool directory_create(int at, const char *path, mode_t mode, struct error *error);

/* The same for a private directory in a place such as /tmp: fails if another user made it, or can
 * write to it. */
bool directory_claim(const char *path, struct error *error);

/* The names in a directory, in byte order, without "." and "..". */
bool directory_list(int at, const char *path, struct strings *names, struct error *error);

/* Removes a file or a tree of any depth, read-only directories included, through descriptors and
 * without following a link. It is no error if nothing is there. */
bool tree_remove(int at, const char *path, struct error *error);
