/* Getting store paths from binary caches instead of building them.
 *
 * Caches are never to blame for a failure of these calls: one that is down, and a path that is
 * damaged or not trusted, draw a warning with the reason, and the next cache is asked. Only bad
 * settings, an interrupt and trouble with the local store fail a call. With no cache configured
 * every call is free. One thread at a time may use a handle; it starts and joins its own workers.
 */
#pragma once

#include "store/cache/settings.h"
#include "store/fetch/fetcher.h"
#include "store/local/store.h"

struct cache;
struct substituter;

/* Borrows its arguments, and touches neither disk nor network. */
struct substituter *substituter_open(const struct cache_settings *settings, struct store *store,
                                     struct fetcher *fetcher, struct reporter *reporter);

/* Has it use this one cache instead of the configured ones, and insist: it retries patiently,
 * trusts no earlier answer, and leaves refusals to substituter_explain. Call it before anything
 * else. */
bool substituter_insist_on(struct substituter *substituter, const char *url, struct error *error);

void substituter_close(struct substituter **substituter);
#define AUTO_SUBSTITUTER CLEANUP(substituter_close) struct substituter

/* Adds to the set `offered` those of `paths` that a cache offers, with trusted signatures, and with
 * a closure that is valid here or offered too. All questions of one call are in flight together, so
 * ask about many paths at once. Answers are kept: asking again costs no request. */
bool substituter_query(struct substituter *substituter, const struct strings *paths,
                       struct strings *offered, struct error *error);

/* What fetching would do. */
struct substitution_plan {
    struct strings paths; /* a set: those asked for, and what is missing of their closures */
    uint64_t download_size;
    uint64_t nar_size;
};

/* `paths` were offered. The caller frees `plan->paths`. */
void substituter_plan(struct substituter *substituter, const struct strings *paths,
                      struct substitution_plan *plan);

struct substitution_options {
    unsigned width; /* downloads at once */
    bool repair;    /* replace those of `paths` that are valid already */
    /* If set, it hears of each path once that is valid, from one thread at a time. */
    void (*arrived)(void *context, const char *path);
    void *context;
};

/* Makes `paths` and their closures valid, and temporary roots; it takes their locks itself, so hold
 * none. Those of `paths` that could not be had are added to the set `failed`, and are not offered
 * again: plan anew, and build them. */
bool substituter_fetch(struct substituter *substituter, const struct strings *paths,
                       struct substitution_options options, struct strings *failed,
                       struct error *error);

/* The cache at `index` by priority among those that are up, or NULL past the last. */
bool substituter_cache(struct substituter *substituter, size_t index, struct cache **cache,
                       struct error *error);

/* Why `path` is not offered, in lines for an error message; NULL if no cache was asked. For the
 * caller to free. */
char *substituter_explain(struct substituter *substituter, const char *path);
