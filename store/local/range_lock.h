/* Locks between processes, private to this folder. Each is a range of bytes in an open file, so
 * there is nothing to clean up after a kill, and they work over NFS. They belong to the open file
 * and not to the process, so threads that open the file separately exclude each other too. */
#pragma once

#include <fcntl.h>

#include "store/local/handle.h"

struct lock_range {
    off_t start;
    off_t length;
};

/* The ranges of STATE_LOCKS. They are part of the store's format. */
#define LOCK_USERS ((struct lock_range){0, 1})     /* shared by handles; recovery excludes them */
#define LOCK_WRITER ((struct lock_range){1, 1})    /* for a writing transaction */
#define LOCK_COLLECTOR ((struct lock_range){2, 1}) /* sharing it keeps every valid path valid */
#define LOCK_GATE ((struct lock_range){3, 1})      /* shared to add a root, exclusive to delete */
#define LOCK_PLACEMENT ((struct lock_range){1LL << 60, 1LL << 60})  /* to put paths in place */
#define LOCK_PRODUCTION ((struct lock_range){2LL << 60, 1LL << 60}) /* path_lock.h */

/* The byte that stands for a path in one of the last two. */
struct lock_range lock_range_of_path(struct lock_range region, const char *path);

enum lock_mode { LOCK_SHARED = F_RDLCK, LOCK_EXCLUSIVE = F_WRLCK };

bool range_lock_try(int file, struct lock_range range, enum lock_mode mode, bool *held,
                    struct error *error);

/* For locks that are held briefly. */
bool range_lock_wait(struct store *store, int file, struct lock_range range, enum lock_mode mode,
                     struct error *error);

void range_lock_release(int file, struct lock_range range);

/* Whether another open file holds it. In doubt, one does. */
bool range_lock_is_taken(int file, struct lock_range range);

/* Opens STATE_LOCKS afresh. */
bool range_locks_open(struct store *store, int *file, struct error *error);

/* Releases everything, even if a forked child has a copy of the descriptor. Ignores -1. */
void range_locks_close(int *file);
#define AUTO_RANGE_LOCKS CLEANUP(range_locks_close) int

/* Opens STATE_LOCKS and takes a lock that may be held for long, telling the user what it `awaits`.
 */
bool range_lock_hold(struct store *store, struct lock_range range, enum lock_mode mode,
                     const char *awaits, int *file, struct error *error);
