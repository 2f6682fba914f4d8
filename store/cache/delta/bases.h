/* Chooses what a publisher makes deltas against: the latest paths of the same package in the cache.
 *
 * A cache cannot be listed, so `deltas/DIGEST.paths` names them, the latest first, for the digest
 * of a package's name. Clients never read these lists, and a wrong one only makes for useless
 * deltas. Paths that were published without deltas are found if this store has them too. */
#pragma once

#include "store/cache/comparison.h"
#include "store/local/store.h"
#include "store/util/map.h"

enum { DELTA_BASE_LIMIT = 3 };

/* `{0}` knows of none. */
struct delta_bases {
    struct map packages;      /* by name: see bases.c */
    struct cache_files lists; /* as the cache has them, one for each package */
    struct map published;     /* paths that the cache has, or is about to, to their narinfos */
};

/* Asks about the packages of the paths that are being published. */
bool delta_bases_find(struct cache *cache, struct store *store, const struct comparison *comparison,
                      struct delta_bases *bases, struct error *error);

/* Fills in the bases for one of those paths, the best first, and returns how many there are. One
 * that has no `url` is in this store, and not yet in the cache. */
size_t delta_bases_for(const struct delta_bases *bases, const struct path_info *target,
                       const struct narinfo *chosen[DELTA_BASE_LIMIT]);

/* Once the paths are published, adds them to the cache's lists. */
bool delta_bases_record(struct cache *cache, const struct delta_bases *bases, struct error *error);

void delta_bases_free(struct delta_bases *bases);
