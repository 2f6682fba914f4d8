/* The rebuilder's work: making sure of a result by building it, and all that went into it, here. */
#pragma once

#include "store/cache/comparison.h"
#include "store/format/derived_path.h"
#include "store/realise/build_context.h"

/* Builds the wanted derivations and everything below them, down to fixed outputs, which vouch for
 * themselves. What had come from a cache is built again and compared. Appends the records of the
 * outputs, all of which are then this store's own work. The build context must not substitute. */
bool attest_rebuild(const struct build_context *context, const struct derived_paths *wanted,
                    struct path_infos *outputs, struct error *error);

/* Downloads the cache's version of a path for which it has other bits, and appends indented lines
 * that say how it differs from ours. Nothing enters the store. */
bool attest_explain(struct store *store, struct cache *cache, const struct compared_path *item,
                    struct buffer *report, struct error *error);
