#include "store/cache/cache.h"

#include "store/cache/backend/backend.h"
#include "store/cache/backend/s3.h"
#include "store/format/store_path.h"
#include "store/local/store.h"
#include "store/util/text.h"

enum {
    CACHE_VERSION = 1, /* of what kiln adds to Nix's layout */
    DEFAULT_PRIORITY = 50,
};

bool cache_open(const char *url, struct fetcher *fetcher, struct reporter *reporter,
                struct cache **opened, struct error *error)
{
    static const struct cache_backend *const backends[] = {
        [CACHE_FOLDER] = &folder_backend,
        [CACHE_HTTP] = &web_backend,
        [CACHE_S3] = &web_backend,
        [CACHE_STORE] = &store_backend,
    };
    AUTO_CACHE *cache = NEW(struct cache);
    if (!cache_address_parse(url, reporter, &cache->address, error))
        return false;
    cache->backend = backends[cache->address.kind];
    cache->http = fetcher_http(fetcher);
    cache->reporter = reporter;
    *opened = TAKE(cache);
    return true;
}

void cache_close(struct cache **cache)
{
    if (!*cache)
        return;
    cache_address_free(&(*cache)->address);
    s3_free((*cache)->s3);
    store_close(&(*cache)->store);
    free(TAKE(*cache));
}

bool cache_is_remote(const struct cache *cache)
{
    return cache->backend == &web_backend;
}

char *cache_locate(const struct cache *cache, const char *name)
{
    return cache->s3 ? s3_url(cache->s3, name)
                     : text_format("%s/%s", cache->address.location, name);
}

static bool read_description(struct cache *cache, struct slice text, struct error *error)
{
    bool recognised = false;
    uint64_t number = 0;
    for (struct slice name, value; narinfo_next_field(&text, &name, &value);) {
        if (slice_is(name, "StoreDir") && !slice_is(value, STORE_DIRECTORY))
            return error_set(error, "it is for a store in another place than " STORE_DIRECTORY);
        if (slice_is(name, "KilnVersion") &&
            (!slice_to_unsigned(value, &number) || number > CACHE_VERSION)) {
            error_set(error, "it was written by a newer kiln");
            return error_hint(error, "upgrade kiln");
        }
        if (slice_is(name, "Priority") && slice_to_unsigned(value, &number) &&
            number <= INT32_MAX && cache->address.priority < 0)
            cache->priority = (int64_t)number;
        recognised |= slice_is(name, "StoreDir");
    }
    return recognised || error_set(error, "its nix-cache-info names no StoreDir");
}

static bool connect_to(struct cache *cache, bool create, struct error *error)
{
    cache->priority = cache->address.priority < 0 ? DEFAULT_PRIORITY : cache->address.priority;
    if (cache->backend->prepare && !cache->backend->prepare(cache, create, error))
        return false;
    if (cache->store)
        return true;

    AUTO_CACHE_FILES files = {0};
    struct cache_file *description = cache_files_add(&files, text_copy("nix-cache-info"));
    if (!cache->backend->read_files(cache, &files, !create, error))
        return false;
    /* Nix reads an empty one as all defaults. */
    if (description->found && description->contents.length == 0)
        return true;
    if (description->found)
        return read_description(cache, buffer_slice(&description->contents), error);
    if (!create)
        return error_set(error, "it has no nix-cache-info, so nothing was published there yet");
    buffer_format(&description->contents, "StoreDir: %s\nWantMassQuery: 1\nKilnVersion: %d\n",
                  STORE_DIRECTORY, CACHE_VERSION);
    return cache_write_files(cache, &files, error);
}

bool cache_connect(struct cache *cache, bool create, struct error *error)
{
    return connect_to(cache, create, error) ||
           error_context(error, "cannot use the cache '%s'", cache->address.shown);
}

struct cache_file *cache_files_add(struct cache_files *files, char *name)
{
    VECTOR_PUSH(files, (struct cache_file){.name = name});
    return &files->items[files->count - 1];
}

struct cache_file *cache_files_add_narinfo(struct cache_files *files, const char *path)
{
    struct cache_file *file = cache_files_add(files, narinfo_file_name(path));
    file->path = path;
    return file;
}

void cache_files_free(struct cache_files *files)
{
    VECTOR_EACH (file, files) {
        free(file->name);
        buffer_free(&file->contents);
    }
    free(TAKE(*files).items);
}

bool cache_read_files(struct cache *cache, struct cache_files *files, struct error *error)
{
    return cache->backend->read_files(cache, files, false, error);
}

bool cache_write_files(struct cache *cache, const struct cache_files *files, struct error *error)
{
    if (!cache->backend->write_files)
        return error_set(error, "'%s' is a store, not a binary cache", cache->address.shown);
    return cache->backend->write_files(cache, files, error);
}
