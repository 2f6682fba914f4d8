/* One binary cache, as a place that holds files: a folder, a web server, a bucket or another store.
 * Nothing that is read here has been checked against a signature. Once connected, a cache may be
 * used from several threads. */
#pragma once

#include "store/cache/address.h"
#include "store/cache/narinfo.h"
#include "store/fetch/fetcher.h"

struct cache {
    struct cache_address address;
    const struct cache_backend *backend;
    struct http_client *http;
    struct reporter *reporter;
    int64_t priority; /* known once connected; lower is asked first */

    /* A caller that can do without this cache sets these, before it connects. */
    bool impatient;
    uint64_t query_timeout; /* seconds; 0 for that of downloads */

    struct s3 *s3;       /* for a bucket */
    struct store *store; /* for a store */
};

/* Reads the URL, and nothing else. It borrows the fetcher and the reporter. */
bool cache_open(const char *url, struct fetcher *fetcher, struct reporter *reporter,
                struct cache **cache, struct error *error);

void cache_close(struct cache **cache);
#define AUTO_CACHE CLEANUP(cache_close) struct cache

/* Makes sure that it is a cache that kiln can use. With `create`, an empty place becomes one. */
bool cache_connect(struct cache *cache, bool create, struct error *error);

/* Whether it is reached through the network. */
bool cache_is_remote(const struct cache *cache);

/* The path or URL of one of its files, which may hold credentials. For the caller to free. */
char *cache_locate(const struct cache *cache, const char *name);

/* A file that is small enough to hold in memory. */
struct cache_file {
    char *name;       /* relative to the cache's root */
    const char *path; /* for a narinfo, the store path that it is about; borrowed */
    struct buffer contents;
    bool found; /* set by reading */
};

/* A vector that owns its items. */
struct cache_files {
    struct cache_file *items;
    size_t count;
    size_t capacity;
};

/* These return the new item, whose address holds until the next. The first takes over `name`. */
struct cache_file *cache_files_add(struct cache_files *files, char *name);
struct cache_file *cache_files_add_narinfo(struct cache_files *files, const char *path);

void cache_files_free(struct cache_files *files);
#define AUTO_CACHE_FILES CLEANUP(cache_files_free) struct cache_files

enum { CACHE_FILE_LIMIT = 16 << 20 };

/* Both handle all the files at once, in no particular order. A missing file is no error, and a
 * reader never sees part of one. */
bool cache_read_files(struct cache *cache, struct cache_files *files, struct error *error);
bool cache_write_files(struct cache *cache, const struct cache_files *files, struct error *error);
