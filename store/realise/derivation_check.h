/* A .drv file states where its outputs go, and may come from anyone: it needs no signature, and an
 * expression can write one. Were it believed, it could fill the path of any other package. */
#pragma once

#include "store/format/derivation.h"
#include "store/local/store.h"

/* Fails unless the output paths of these valid .drv files, and of those that they are computed
 * from, follow from their contents. */
bool derivation_check(struct store *store, const struct strings *derivations, struct error *error);

/* Computes the path of each output of a derivation whose inputs are in the store. */
bool derivation_find_outputs(struct store *store, const struct derivation *derivation,
                             struct store_path *paths, struct error *error);
