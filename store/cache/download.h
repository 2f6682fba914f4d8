/* Downloads, decodes, hashes and unpacks a path in one pass, to `name` in the directory `at`. It
 * fails unless the result is the NAR that the narinfo describes; what was written is then the
 * caller's to remove. `activity` may be NULL. */
#pragma once

#include "store/cache/cache.h"
#include "store/local/store.h"

/* From its whole archive. */
bool cache_download(struct cache *cache, const struct narinfo *narinfo, int at, const char *name,
                    struct activity *activity, struct error *error);

/* The smallest of its deltas whose base the store has, or NULL. With `hold`, the base stays. */
const struct narinfo_delta *cache_choose_delta(struct store *store, const struct narinfo *narinfo,
                                               bool hold);

bool cache_download_delta(struct cache *cache, const struct narinfo *narinfo,
                          const struct narinfo_delta *delta, struct store *store, int at,
                          const char *name, struct activity *activity, struct error *error);
