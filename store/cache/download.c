/* The hash of what is sent is not checked: it is unsigned, and the NAR's hash implies all that
 * matters. */
#include "store/cache/download.h"

#include "store/cache/archive_decoder.h"
#include "store/cache/backend/backend.h"
#include "store/cache/delta/decoder.h"
#include "store/format/nar.h"
#include "store/local/gc/roots.h"

/* Stops a cache from filling the disk, or from sending for ever, before the hash can be checked. */
struct bounded_sink {
    struct sink sink;
    struct sink *inner;
    uint64_t left;
};

static bool bounded_write(struct sink *sink, const void *data, size_t length, struct error *error)
{
    struct bounded_sink *bounded = CONTAINER_OF(sink, struct bounded_sink, sink);
    if (length > bounded->left)
        return error_set(error, "its archive is larger than its narinfo says");
    bounded->left -= length;
    return sink_write(bounded->inner, data, length, error);
}

/* Where the NAR goes: first to `hashing`, and then to the unpacker. */
struct arrival {
    struct hasher hasher;
    struct bounded_sink hashing;
    struct nar_unpacker *unpacker;
};

static void arrival_start(struct arrival *arrival, const struct path_info *info, int at,
                          const char *name)
{
    arrival->hasher = hasher_start(HASH_SHA256);
    arrival->hashing =
        (struct bounded_sink){{bounded_write}, &arrival->hasher.sink, info->nar_size};
    arrival->unpacker = nar_unpacker_new_sealed(at, name);
}

static bool arrival_check(struct arrival *arrival, const struct path_info *info,
                          struct error *error)
{
    struct hash hash = hasher_finish(&arrival->hasher);
    if (arrival->hashing.left)
        return error_set(error, "its archive is smaller than its narinfo says");
    if (!hash_equal(&hash, &info->nar_hash))
        return error_set(error, "its archive was altered: expected the hash %s, but got %s",
                         hash_text(&info->nar_hash, HASH_SRI).text,
                         hash_text(&hash, HASH_SRI).text);
    return nar_unpacker_finish(arrival->unpacker, error);
}

static void arrival_free(struct arrival *arrival)
{
    nar_unpacker_free(&arrival->unpacker);
}

bool cache_download(struct cache *cache, const struct narinfo *narinfo, int at, const char *name,
                    struct activity *activity, struct error *error)
{
    const struct path_info *info = &narinfo->info;
    CLEANUP(arrival_free) struct arrival arrival;
    arrival_start(&arrival, info, at, name);
    AUTO_ARCHIVE_DECODER *decoder = NULL;
    if (!archive_decoder_new(narinfo->compression, info->nar_size, &arrival.hashing.sink,
                             nar_unpacker_sink(arrival.unpacker), &decoder, error))
        return false;
    struct bounded_sink sent = {
        {bounded_write}, archive_decoder_sink(decoder), 2 * info->nar_size + 4096};
    return cache->backend->read_archive(cache, narinfo, &sent.sink, activity, error) &&
           archive_decoder_finish(decoder, error) && arrival_check(&arrival, info, error);
}

/* Trouble with the store is no reason to fail here: it will show again where it matters. */
static bool has_base(struct store *store, const struct narinfo_delta *delta, bool hold)
{
    AUTO_ERROR ignored = {0};
    AUTO_PATH_INFO base = {0};
    bool valid = false;
    return store_query(store, delta->base, &base, &valid, &ignored) && valid &&
           hash_equal(&base.nar_hash, &delta->base_hash) &&
           (!hold || (store_add_temporary_root(store, delta->base, &ignored) &&
                      store_is_valid(store, delta->base, &valid, &ignored) && valid));
}

const struct narinfo_delta *cache_choose_delta(struct store *store, const struct narinfo *narinfo,
                                               bool hold)
{
    const struct narinfo_delta *best = NULL;
    VECTOR_EACH (delta, &narinfo->deltas)
        if (delta->size < (best ? best->size : narinfo->file_size) && has_base(store, delta, hold))
            best = delta;
    return best;
}

bool cache_download_delta(struct cache *cache, const struct narinfo *narinfo,
                          const struct narinfo_delta *delta, struct store *store, int at,
                          const char *name, struct activity *activity, struct error *error)
{
    const struct path_info *info = &narinfo->info;
    AUTO_FREE char *tree = store_physical_path(store, delta->base);
    AUTO_NAR_OUTLINE base = {0};
    if (!nar_outline_make(tree, &base, error))
        return false;
    CLEANUP(arrival_free) struct arrival arrival;
    arrival_start(&arrival, info, at, name);
    AUTO_DELTA_DECODER *decoder =
        delta_decoder_new(&base, &arrival.hashing.sink, nar_unpacker_sink(arrival.unpacker));
    struct bounded_sink sent = {
        {bounded_write}, delta_decoder_sink(decoder), 2 * info->nar_size + 4096};
    struct narinfo request = {*info, .url = delta->url}; /* borrowed */
    return cache->backend->read_archive(cache, &request, &sent.sink, activity, error) &&
           delta_decoder_finish(decoder, error) && arrival_check(&arrival, info, error);
}
