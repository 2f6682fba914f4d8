/* Brings chosen offers into the store. Workers download and unpack side by side, and take turns to
 * commit whatever is ready, so that the disk catches up while the network is still busy. */
#pragma once

#include "store/cache/candidates.h"
#include "store/local/commit.h"

struct importer {
    struct offers *offers;
    struct store *store;
    struct staging staging; /* made on first use */
    atomic_uint serial;     /* names the trees there */
};

/* `order` holds complete candidates, each after those that it needs. Sets `imported` on those that
 * became valid, and withdraws the offers that failed. With `repair`, valid paths are replaced. */
bool import_all(struct importer *importer, const struct candidates *order, unsigned width,
                bool repair, struct error *error);

/* Drops what was unpacked but could not be committed. */
void importer_free(struct importer *importer);
