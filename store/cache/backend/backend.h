/* How each kind of cache moves bytes. For store/cache only. */
#pragma once

#include "store/cache/cache.h"
#include "store/cache/pack.h"
#include "store/fetch/http.h"

struct cache_backend {
    /* Finds credentials, or makes folders. May be NULL. */
    bool (*prepare)(struct cache *cache, bool create, struct error *error);

    /* With `strict`, a file that may not be read is an error rather than missing. */
    bool (*read_files)(struct cache *cache, struct cache_files *files, bool strict,
                       struct error *error);
    bool (*read_archive)(struct cache *cache, const struct narinfo *narinfo, struct sink *sink,
                         struct activity *activity, struct error *error);

    /* NULL for a store, which takes paths by substitution. */
    bool (*write_files)(struct cache *cache, const struct cache_files *files, struct error *error);
    bool (*write_archive)(struct cache *cache, const char *name, struct spool *spool,
                          struct activity *activity, struct error *error);

    /* Waits until what was written would survive a power cut. NULL if that is the server's job. */
    bool (*flush)(struct cache *cache, struct error *error);
};

extern const struct cache_backend folder_backend, store_backend, web_backend;
