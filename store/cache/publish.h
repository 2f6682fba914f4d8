/* Uploading to a binary cache. Whenever it stops, every narinfo that it has written leads to a
 * whole archive and to the narinfos of all its references. */
#pragma once

#include "store/cache/cache.h"
#include "store/cache/key.h"
#include "store/cache/settings.h"
#include "store/local/store.h"

/* It borrows all that it points to. */
struct publication {
    struct store *store;
    struct cache *cache; /* connected */
    const struct cache_settings *settings;
    unsigned width;   /* uploads at once */
    bool repair;      /* upload also what the cache has */
    bool derivations; /* also the .drv files that built the paths: see derivation_index.h */
    bool skip_sync;   /* for a folder, gives up safety against power cuts */
};

/* The keys of the cache's URL and of the settings. */
bool publication_signer(const struct publication *publication, struct signer *signer,
                        struct error *error);

/* Uploads and signs what the cache lacks of the closure of valid `paths`, which the caller keeps
 * from the collector. Where the cache has other bits for a path, they stay, with a warning. */
bool publish(const struct publication *publication, const struct strings *paths,
             struct error *error);
