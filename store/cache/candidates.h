/* What the caches offer for each path, and which offer to take. For substitution only. */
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
    struct cache_state *source;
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
    struct offer *chosen;             /* trusted; NULL if there is none */
    VECTOR(struct candidate *) needs; /* its references that are not valid here */
    bool complete;                    /* chosen, and so is all that it needs */
    bool imported;
    bool stale; /* a recalled answer for it has proved false */
    unsigned visit;
    size_t next_need;      /* for the walk */
    struct offer offers[]; /* one for each cache */
};

struct candidates {
    struct candidate **items;
    size_t count;
    size_t capacity;
};

/* Set the first three fields and `answers.settings`; the rest start as zero. */
struct offers {
    const struct cache_settings *settings;
    struct reporter *reporter;
    bool insistent; /* recall nothing, and warn of nothing */
    struct narinfo_cache answers;
    struct trust trust;
    VECTOR(struct cache_state) sources; /* by priority, once connected */
    struct map candidates;              /* by path */
    atomic_uint warnings;
};

/* Contacts every cache. One that fails is down, which is an error only if `insistent`. */
bool offers_connect(struct offers *offers, struct error *error);

/* Finds or makes the record of a path. */
struct candidate *offers_candidate(struct offers *offers, const char *path);

/* Sets `chosen` in each, asking one cache after another about those that still lack it. */
bool offers_choose(struct offers *offers, const struct candidates *candidates, struct error *error);

/* Records that the chosen offer's archive could not be had. Threads may call this side by side, for
 * different candidates. */
void offers_withdraw(struct offers *offers, struct candidate *candidate,
                     const struct error *reason);

/* Appends a line for each cache that says why it gives nothing. */
void offers_explain(const struct offers *offers, const struct candidate *candidate,
                    struct strings *lines);

void offers_free(struct offers *offers);
