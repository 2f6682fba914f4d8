/* Compares a cache's paths with this store's, and adds signatures where the two agree. Publishing
 * and attesting both start here. */
#pragma once

#include "store/cache/cache.h"
#include "store/cache/key.h"

enum standing {
    STANDING_ABSENT, /* or its narinfo is unreadable */
    STANDING_SAME,
    STANDING_DIFFERENT,
};

struct compared_path {
    struct path_info *ours; /* borrowed */
    enum standing standing;
    struct narinfo theirs; /* unless absent */
    struct buffer text;    /* of their narinfo, which may have fields that kiln does not know */
};

/* A vector that owns its items. */
struct comparison {
    struct compared_path *items;
    size_t count;
    size_t capacity;
};

/* Asks the cache afresh, and appends one item for each info, in order. */
bool comparison_make(struct cache *cache, const struct path_infos *infos,
                     struct comparison *comparison, struct error *error);

/* Signs those for which the cache has the same bits and that this store has built itself, and
 * uploads the signatures that the cache lacks. Having downloaded a path is no ground for vouching
 * for it. `amended` counts the narinfos that changed. */
bool comparison_add_signatures(struct cache *cache, const struct comparison *comparison,
                               const struct signer *signer, size_t *amended, struct error *error);

void comparison_free(struct comparison *comparison);
#define AUTO_COMPARISON CLEANUP(comparison_free) struct comparison
