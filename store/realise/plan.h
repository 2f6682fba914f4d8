/* What it takes to make some paths valid: which to fetch from caches, which derivations to build,
 * and in what order they can be. Planning changes nothing, but for adding temporary roots. */
#pragma once

#include "store/local/derivation_attrs.h"
#include "store/realise/build_context.h"
#include "store/util/map.h"

/* One derivation. All but `recipe` is set only for those that the plan builds. */
struct job {
    struct recipe recipe;
    bool planned;
    bool again;            /* its outputs are valid: build it once more and compare */
    struct strings inputs; /* the set of its sources and of the outputs that it uses */
    VECTOR(struct job *) dependents;
    size_t obstacles; /* the jobs that must finish first; a scheduler counts it down */
    size_t chain;     /* the longest run of jobs from this one to the end, itself included */
};

/* `{0}` is empty. */
struct plan {
    VECTOR(struct job *) jobs;  /* each after those that it needs */
    struct strings substitutes; /* a set of paths to fetch, with their closures, before any job */
    struct map loaded;          /* from the path of each .drv file that was read to its job */
};

/* The .drv files must be valid. */
bool plan_make(const struct workshop *workshop, const struct derived_paths *wanted,
               struct plan *plan, struct error *error);

/* A plan that builds each wanted derivation again, and nothing else. It appends what must be valid
 * first to `prerequisites`. */
bool plan_again(const struct workshop *workshop, const struct derived_paths *wanted,
                struct plan *plan, struct derived_paths *prerequisites, struct error *error);

void plan_free(struct plan *plan);
#define AUTO_PLAN CLEANUP(plan_free) struct plan
