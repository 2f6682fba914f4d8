/* The .drv files that a cache carries so that a miss can be explained.
 *
 * They lie beside Nix's layout, not in it, where they would drag the sources along:
 *     derivations/DIGEST.drv          the file itself, which its store path certifies
 *     derivations/DIGEST.builds       for the digest of a package's name, its latest .drv paths
 * The lists are unsigned, and serve only to choose what to compare with. */
#pragma once

#include "store/cache/substituter.h"

/* Appends the derivations of one package that the substituters list, each cache's latest first. As
 * for store_earlier_builds, the version in `name` is ignored. */
bool derivation_index_earlier_builds(struct substituter *substituter, const char *name,
                                     struct strings *derivations, struct error *error);

/* Appends the text of the .drv file `path`, checked against that path, or clears `found`. */
bool derivation_index_read(struct substituter *substituter, const char *path, struct buffer *text,
                           bool *found, struct error *error);

/* Uploads the valid .drv files `derivations` and all below them, and lists the former. */
bool derivation_index_publish(struct cache *cache, struct store *store,
                              const struct strings *derivations, struct error *error);
