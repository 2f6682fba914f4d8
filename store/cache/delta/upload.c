#include "store/cache/delta/upload.h"

#include "store/cache/backend/backend.h"
#include "store/cache/delta/encoder.h"
#include "store/cache/download.h"
#include "store/local/commit.h"
#include "store/local/verify.h"
#include "store/util/interrupt.h"
#include "store/util/path.h"
#include "store/util/text.h"

enum { HEAVY_SIZE = 4 << 20 };

bool delta_upload_is_heavy(const struct delta_uploader *uploader, const struct path_info *target)
{
    const struct narinfo *bases[DELTA_BASE_LIMIT];
    bool heavy = false;
    for (size_t i = delta_bases_for(uploader->bases, target, bases); i-- > 0;)
        heavy |= target->nar_size > HEAVY_SIZE || bases[i]->info.nar_size > HEAVY_SIZE;
    return heavy;
}

/* This store's copy serves if it has the cache's bits, and still has them on the disk. */
static bool obtain_base(const struct delta_uploader *uploader, const struct narinfo *base,
                        struct staging *staging, char **tree, struct error *error)
{
    bool valid = false;
    if (!store_is_valid(uploader->store, base->info.path, &valid, error))
        return false;
    if (valid && store_contents_match(uploader->store, &base->info, error)) {
        *tree = store_physical_path(uploader->store, base->info.path);
        return true;
    }
    if (valid && !base->url)
        return false;
    error_clear(error);
    if (!staging_create(uploader->store, staging, error))
        return false;
    *tree = path_join(staging->path, "base");
    return cache_download(uploader->cache, base, staging->descriptor, "base", NULL, error);
}

/* Hashes and spools a delta, and ends the work once that is too large to be of use. */
struct delta_sink {
    struct sink sink;
    struct hasher hasher;
    struct spool *spool;
    uint64_t limit;
};

static bool write_delta(struct sink *sink, const void *data, size_t length, struct error *error)
{
    struct delta_sink *delta = CONTAINER_OF(sink, struct delta_sink, sink);
    hasher_add(&delta->hasher, data, length);
    return delta->hasher.length <= delta->limit
               ? sink_write(&delta->spool->sink, data, length, error)
               : error_set(error, "it would save too little");
}

static bool encode(const struct delta_uploader *uploader, const struct narinfo *base,
                   const struct path_info *target, struct sink *output, struct error *error)
{
    AUTO_STAGING staging = {0};
    AUTO_FREE char *tree = NULL;
    AUTO_NAR_OUTLINE outline = {0};
    AUTO_DELTA_ENCODER *encoder = NULL;
    return obtain_base(uploader, base, &staging, &tree, error) &&
           nar_outline_make(tree, &outline, error) &&
           delta_encoder_new(&outline, output, &encoder, error) &&
           pack_plain(uploader->store, target, delta_encoder_sink(encoder), error) &&
           delta_encoder_finish(encoder, error);
}

static bool upload_one(const struct delta_uploader *uploader, const struct narinfo *base,
                       struct narinfo *narinfo, struct error *error)
{
    struct cache *cache = uploader->cache;
    AUTO_SPOOL spool = spool_start(uploader->spool_directory);
    struct delta_sink delta = {
        {write_delta}, hasher_start(HASH_SHA256), &spool, narinfo->file_size / 4 * 3};
    AUTO_ERROR reason = {0};
    if (!encode(uploader, base, &narinfo->info, &delta.sink, &reason)) {
        report(cache->reporter, delta.hasher.length > delta.limit ? REPORT_DETAIL : REPORT_WARNING,
               "no delta from '%s' to '%s': %s", base->info.path, narinfo->info.path,
               reason.message);
        return interrupt_check(error);
    }
    struct hash hash = hasher_finish(&delta.hasher);
    char *url = text_format("nar/%s.delta", hash_text(&hash, HASH_BASE32).text);
    VECTOR_PUSH(&narinfo->deltas, (struct narinfo_delta){text_copy(base->info.path),
                                                         base->info.nar_hash, spool.size, url});
    report(cache->reporter, REPORT_DETAIL, "the delta from '%s' to '%s' has %s, beside %s",
           base->info.path, narinfo->info.path, text_size(spool.size).text,
           text_size(narinfo->file_size).text);
    return cache->backend->write_archive(cache, url, &spool, NULL, error);
}

bool delta_upload(const struct delta_uploader *uploader, struct narinfo *narinfo,
                  struct error *error)
{
    const struct narinfo *bases[DELTA_BASE_LIMIT];
    size_t count = delta_bases_for(uploader->bases, &narinfo->info, bases);
    for (size_t i = 0; i < count; i++)
        if (!upload_one(uploader, bases[i], narinfo, error))
            return false;
    return true;
}
