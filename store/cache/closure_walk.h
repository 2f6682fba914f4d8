/* The walk from wanted paths down the references that the caches state, as far as the paths that
 * are valid here. For substitution only. Only this file writes a node. */
#pragma once

#include "store/cache/candidates.h"
#include "store/local/store.h"

struct closure_node {
    struct candidate *candidate;
    VECTOR(struct closure_node *) needs; /* its references that are not valid here */
    bool complete;                       /* an offer is chosen, for it and for all that it needs */
    size_t position;                     /* in the latest order that holds it */
    unsigned visit;                      /* the latest pass that came by */
    size_t next_need;                    /* how many of `needs` that pass has taken */
};

/* Nodes, each after those that it needs. The caller frees `items`. */
struct closure_order {
    const struct closure_node **items;
    size_t count;
    size_t capacity;
};

/* Set the first two fields, which it borrows; the rest start as zero. */
struct closure_walk {
    struct candidates *candidates;
    struct store *store;
    struct map nodes; /* by path */
    unsigned visit;   /* the number of the current pass */
};

/* Asks the caches about `paths` and what they need, a level at a time, and adds the complete ones
 * of `paths` to the set `offered`. With `hold`, the references that are found valid stay so. */
bool closure_walk_explore(struct closure_walk *walk, const struct strings *paths, bool hold,
                          struct strings *offered, struct error *error);

bool closure_walk_has_explored(const struct closure_walk *walk, const char *path);

/* Lists `paths`, which were explored, and all that they need. */
struct closure_order closure_walk_order(struct closure_walk *walk, const struct strings *paths);

void closure_walk_free(struct closure_walk *walk);
