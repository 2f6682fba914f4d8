/* What the caches offer for each path, and which offer to take. For substitution only.
 * Others read these structs, and change them only through the functions here. */
#pragma once

#include <stdatomic.h>

#include "store/cache/narinfo_cache.h"
#include "store/cache/trust.h"
#include "store/util/map.h"

struct cache_state {
    struct cache *cache;
    atomic_bool down;
    char *failure; /* why it is down */
};

enum offer_state { OFFER_UNASKED, OFFER_MISSING, OFFER_UNREADABLE, OFFER_PRESENT };

/* What one cache has for one path. */
struct offer {
    struct cache_state *origin;
    enum offer_state state;
    struct narinfo narinfo; /* if present */
    char *refusal;          /* why it was not taken, or NULL */
    char *tree;             /* where it lies unpacked and checked, or NULL */
    bool recalled;          /* the answer is from an earlier run */
    bool spoiled;           /* its archive failed; its signatures still count */
    bool reported;
};

struct candidate {
    const char *path;
    struct offer *chosen;  /* trusted; NULL if there is none */
    bool stale;            /* a recalled answer for it has proved false */
    struct offer offers[]; /* one for each cache */
};

struct candidate_list {
    struct candidate **items;
    size_t count;
    size_t capacity;
};

struct candidates {
    const struct cache_settings *settings;
    struct reporter *reporter;
    struct fetcher *fetcher;
    bool started;
    bool insistent; /* recall nothing, and warn of nothing */
    struct narinfo_cache narinfo_cache;
    struct trust trust;
    VECTOR(struct cache_state) caches; /* by priority, once connected */
    struct map by_path;                /* to each `struct candidate` */
    atomic_uint warnings;
};

/* Borrows its arguments, and touches neither disk nor network. */
void candidates_init(struct candidates *candidates, const struct cache_settings *settings,
                     struct fetcher *fetcher, struct reporter *reporter);

/* Takes this one cache in place of the configured ones, and sets `insistent`. */
bool candidates_insist_on(struct candidates *candidates, const char *url, struct error *error);

/* The first call contacts every cache. One that fails is down, which is an error only if
 * `insistent`. */
bool candidates_start(struct candidates *candidates, struct error *error);

/* Finds or makes the record of a path. */
struct candidate *candidates_find(struct candidates *candidates, const char *path);

/* Sets `chosen` in each, asking one cache after another about those that still lack it. */
bool candidates_choose(struct candidates *candidates, const struct candidate_list *list,
                       struct error *error);

/* Record what came of the chosen offer's archive: it lies checked at `tree`, which is taken over,
 * or it could not be had. Threads may call these two side by side, for different candidates: all
 * that they share is atomic, but for a cache's `failure`, which the one that sets `down` writes. */
void candidate_keep_tree(struct candidate *candidate, char *tree);
void candidates_withdraw(struct candidates *candidates, struct candidate *candidate,
                         const struct error *reason);

/* Call it when the trees are removed. */
void candidates_forget_trees(struct candidates *candidates);

/* Appends a line for each cache that says why it gives nothing. */
void candidates_explain(const struct candidates *candidates, const struct candidate *candidate,
                        struct strings *lines);

void candidates_free(struct candidates *candidates);
