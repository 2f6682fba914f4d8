/* The deletion that store_collect and store_delete share, private to this folder. */
#pragma once

#include "store/local/gc/liveness.h"

struct garbage_path {
    int64_t id;
    int64_t last_use; /* the greatest id among it and the candidates that need it */
    uint64_t size;
    char *path;
};

struct garbage {
    struct liveness liveness;
    VECTOR(struct garbage_path) candidates; /* referrers before their references */
    int lock;                               /* that of the collector */
};

/* Excludes other collectors, and those who pause them. */
bool store_hold_collector(struct store *store, int *lock, struct error *error);

/* Waits for its turn, checks the database, and finds what is alive. Afterwards call garbage_free,
 * whether or not it succeeds. */
bool garbage_begin(struct store *store, struct garbage *garbage, struct error *error);

/* Deletes the candidates that are still dead, up to `collection->byte_limit`. */
bool garbage_delete(struct garbage *garbage, struct collection *collection, struct error *error);

void garbage_free(struct garbage *garbage);
#define AUTO_GARBAGE CLEANUP(garbage_free) struct garbage
