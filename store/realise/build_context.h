/* What every stage of building works with. It borrows all of it. */
#pragma once

#include "store/cache/settings.h"
#include "store/local/store.h"
#include "store/realise/settings.h"

struct build_context {
    struct store *store;
    struct fetcher *fetcher;
    struct substituter *substituter;
    struct reporter *reporter;
    const struct build_settings *settings;
    const struct cache_settings *caches;
    struct failed_build *failed_build; /* if not NULL, takes the first sandbox that fails */
    bool shared; /* others build through the caches, so allowSubstitutes has no say */
    bool repair; /* a second build replaces damaged outputs, and is not judged */
};

/* Exit statuses. When builds fail in several ways, these combine by bitwise or, as Nix's do. */
enum {
    BUILD_FAILED = 100,
    BUILD_TIMED_OUT = 101,
    BUILD_HASH_MISMATCH = 102,
    BUILD_NOT_REPRODUCED = 104,
};

/* Gives an error that is already set one of those statuses, and returns false. */
static inline bool build_failure(struct error *error, int exit_status)
{
    error->exit_status = exit_status;
    return false;
}
