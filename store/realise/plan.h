/* What it takes to make some paths valid: which to fetch from caches, which derivations to build,
 * and in what order they can be. Planning changes nothing, but for adding temporary roots. */
#pragma once

#include "store/local/derivation_attrs.h"
#include "store/realise/build_context.h"
#include "store/util/map.h"

/* One derivation. All but `attrs` is set only for those that the plan builds. */
struct build_job {
    struct derivation_attrs attrs;
    bool planned;
    bool again;            /* its outputs are valid: build it once more and compare */
    struct strings inputs; /* the set of its sources and of the outputs that it uses */
    VECTOR(struct build_job *) dependents;
    size_t obstacles; /* the jobs that must finish first; a scheduler counts it down */
    size_t chain;     /* the longest run of jobs from this one to the end, itself included */
};

/* `{0}` is empty. */
struct build_plan {
    VECTOR(struct build_job *) jobs; /* each after those that it needs */
    struct strings substitutes;      /* a set of paths to fetch, with their closures */
    struct map loaded;               /* from the path of each .drv file that was read to its job */
};

/* The .drv files must be valid. */
bool plan_make(const struct build_context *context, const struct derived_paths *wanted,
               struct build_plan *plan, struct error *error);

/* A plan that builds each wanted derivation again, and nothing else. It appends what must be valid
 * first to `prerequisites`. */
bool plan_again(const struct build_context *context, const struct derived_paths *wanted,
                struct build_plan *plan, struct derived_paths *prerequisites, struct error *error);

void plan_free(struct build_plan *plan);
#define AUTO_PLAN CLEANUP(plan_free) struct build_plan
