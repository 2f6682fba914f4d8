/* Locks by which processes, and threads, agree on who produces a path. They save work, and guard a
 * path that a build without the sandbox writes in its final place; otherwise the store's integrity
 * rests on store_commit. The kernel releases those of a process that dies. */
#pragma once

#include "store/local/store.h"

/* `{0}` holds nothing. */
struct path_lock {
    bool held;
    int descriptor;
};

/* Takes the locks of all `paths` or of none, without waiting; `lock->held` tells which. Once they
 * are held, check validity again. */
bool path_lock_try(struct store *store, const struct strings *paths, struct path_lock *lock,
                   struct error *error);

/* Waits until they are held, as lock_wait.h says. */
bool path_lock_wait(struct store *store, const struct strings *paths, struct path_lock *lock,
                    struct error *error);

void path_lock_release(struct path_lock *lock);
#define AUTO_PATH_LOCK CLEANUP(path_lock_release) struct path_lock
