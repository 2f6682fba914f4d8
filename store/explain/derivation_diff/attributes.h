/* Compares what two derivations say, apart from the store paths in it that have merely moved. */
#pragma once

#include "store/explain/derivation_diff.h"
#include "store/util/map.h"

/* Records that the store path `before` has become `after`. The map owns a copy. */
void moves_add(struct map *moves, const char *before, const char *after);
void moves_free(struct map *moves);

/* Appends a CHANGE_ATTRIBUTE, without its chain, for each attribute that differs. Unless all
 * moves are known, any path may have moved to another of the same name. */
void attributes_compare(const struct derivation *before, const struct derivation *after,
                        const struct map *moves, bool knows_all_moves, struct changes *changes);
