/* Brings chosen offers into the store. Workers download and unpack side by side, and take turns to
 * commit whatever is ready, so that the disk catches up while the network is still busy. */
#pragma once

#include "store/cache/closure_walk.h"
#include "store/cache/substituter.h"
#include "store/local/commit.h"

struct importer {
    struct candidates *candidates;
    struct store *store;
    struct staging staging; /* made on first use */
    atomic_uint serial;     /* names the trees there */
    /* What came as deltas, and the size of the archives that those stood in for. */
    _Atomic uint64_t delta_bytes, spared_bytes;
};

/* `order` is the walk's latest, and all its nodes are complete. Adds those that are valid in the
 * end to the set `imported`, and withdraws the offers that failed. */
bool import_all(struct importer *importer, const struct closure_order *order,
                const struct substitution_options *options, struct strings *imported,
                struct error *error);

/* Drops what was unpacked but could not be committed. */
void importer_free(struct importer *importer);
