/* Waiting for a lock that another process holds. It polls, since a thread that sleeps in the kernel
 * could not be interrupted, give up, or tell the user what it waits for. */
#pragma once

#include "store/util/reporter.h"

/* Start with the first two fields. */
struct lock_wait {
    struct reporter *reporter;
    const char *subject; /* follows "waiting for" */
    int64_t started_at;
    bool announced;
};

/* Sets how many seconds any wait of this process may last; 0 is for ever. */
void lock_wait_set_limit(uint64_t seconds);

/* Call it between attempts. Fails when it is time to give up. */
bool lock_wait_pause(struct lock_wait *wait, struct error *error);

/* Takes an exclusive flock on `file`, which is called `name`. On a file system that has no such
 * locks, as NFS has none for folders, it does without. */
bool lock_wait_for_file(int file, const char *name, struct reporter *reporter, struct error *error);
