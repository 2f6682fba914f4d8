/* Bringing a lock in line with requests, while changing as little of it as possible. */
#pragma once

#include "src/project/project.h"
#include "src/project/solver/solver.h"

/* What may move to its newest version although it still fits. */
struct updates {
    bool everything;
    bool package_set;
    struct strings names;
};

struct relock {
    const struct solver_flags *flags;
    struct updates updates;
    const json_t *pins; /* another tool's versions of PyPI packages, to start from: an array with
                           items as in a pylock.toml; may be NULL */

    /* Set after a failure: */
    char *environment; /* the one that could not be solved, or NULL */
    struct solver_advice advice;
};

void relock_free(struct relock *relock);
#define AUTO_RELOCK CLEANUP(relock_free) struct relock

/* Fails, and says why, unless the lock is whole, and was made for the project's requests. */
bool relock_check(const struct project *project, struct error *error);

/* Solves the sections of `project->lock` that are stale or to be updated, and pins the package set.
 * Nothing is written. After a failure, the sections that were solved are kept. */
bool relock_solve(struct project *project, struct relock *relock, struct error *error);
