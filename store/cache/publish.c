#include "store/cache/publish.h"

#include <stdatomic.h>
#include <sys/param.h>

#include "store/cache/backend/backend.h"
#include "store/cache/comparison.h"
#include "store/cache/delta/upload.h"
#include "store/cache/derivation_index.h"
#include "store/cache/narinfo_cache.h"
#include "store/cache/pack.h"
#include "store/local/commit.h"
#include "store/local/gc/roots.h"
#include "store/util/map.h"
#include "store/util/text.h"
#include "store/util/thread.h"

enum {
    /* Narinfos follow each group of archives, so this is the most that an interruption wastes. */
    GROUP_COUNT_LIMIT = 4096,
    GROUP_SIZE_LIMIT = 1 << 30,
    HEAVY_AT_ONCE = 2,
    LIGHT_DELTAS_AT_ONCE = 4,
};

struct upload {
    struct path_info *info;
    struct narinfo narinfo; /* its `info` is borrowed from that */
    size_t level;           /* above that of each reference in its group */
};

struct publisher {
    const struct publication *publication;
    struct signer signer;
    struct narinfo_cache narinfo_cache;
    struct staging staging; /* for a remote cache */
    const char *spool_directory;
    struct delta_bases bases; /* none unless deltas are asked for */
    struct delta_uploader deltas;
    VECTOR(struct upload) group; /* references first */
    VECTOR(struct upload *) queue;
    struct upload **next;         /* the part of `queue` that is being sent */
    atomic_size_t unsigned_count; /* of the paths that would need a signature */
};

static void publisher_empty_group(struct publisher *publisher)
{
    VECTOR_EACH (upload, &publisher->group) {
        upload->narinfo.info = (struct path_info){0};
        narinfo_free(&upload->narinfo);
    }
    publisher->group.count = publisher->queue.count = 0;
}

static void publisher_free(struct publisher *publisher)
{
    publisher_empty_group(publisher);
    free(publisher->group.items);
    free(publisher->queue.items);
    staging_free(&publisher->staging);
    delta_bases_free(&publisher->bases);
    narinfo_cache_close(&publisher->narinfo_cache);
    signer_free(&publisher->signer);
}

static bool send_archive(struct publisher *publisher, struct upload *upload,
                         struct activity *activity, struct error *error)
{
    struct cache *cache = publisher->publication->cache;
    AUTO_SPOOL spool = spool_start(publisher->spool_directory);
    signer_sign(&publisher->signer, upload->info, cache->reporter);
    publisher->unsigned_count +=
        upload->info->signatures.count == 0 && !upload->info->content_address;
    struct narinfo *narinfo = &upload->narinfo;
    narinfo->info = *upload->info;
    if (!pack(publisher->publication->store, cache->address.compression, narinfo, &spool.sink,
              error))
        return false;
    narinfo->url = text_format("nar/%s.nar%s", hash_text(&narinfo->file_hash, HASH_BASE32).text,
                               compression_extension(narinfo->compression));
    return cache->backend->write_archive(cache, narinfo->url, &spool, activity, error);
}

static bool run_upload(void *context, size_t index, struct error *error)
{
    struct publisher *publisher = context;
    struct upload *upload = publisher->next[index];
    struct activity *activity = activity_start(publisher->publication->cache->reporter,
                                               ACTIVITY_UPLOAD, upload->info->path);
    bool sent = send_archive(publisher, upload, activity, error);
    activity_finish(activity, sent);
    return sent || error_context(error, "cannot publish '%s'", upload->info->path);
}

static int compare_sizes(const void *a, const void *b)
{
    uint64_t first = (*(struct upload *const *)a)->info->nar_size;
    uint64_t second = (*(struct upload *const *)b)->info->nar_size;
    return (first < second) - (first > second);
}

static int compare_levels(const void *a, const void *b)
{
    size_t first = (*(struct upload *const *)a)->level;
    size_t second = (*(struct upload *const *)b)->level;
    return (first > second) - (first < second);
}

static bool send_narinfos(struct publisher *publisher, struct error *error)
{
    AUTO_MAP below = {0};
    VECTOR_EACH (upload, &publisher->group) {
        VECTOR_EACH (reference, &upload->info->references) {
            const struct upload *other = map_get(&below, *reference);
            if (other)
                upload->level = MAX(upload->level, other->level + 1);
        }
        map_put(&below, upload->info->path, upload);
    }
    struct upload **queue = publisher->queue.items;
    size_t count = publisher->queue.count;
    qsort(queue, count, sizeof *queue, compare_levels);

    AUTO_CACHE_FILES files = {0};
    for (size_t i = 0; i < count; i++)
        narinfo_print(&queue[i]->narinfo,
                      &cache_files_add_narinfo(&files, queue[i]->info->path)->contents);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && queue[end]->level == queue[first]->level)
            end++;
        struct cache_files level = {files.items + first, .count = end - first};
        if (!cache_write_files(publisher->publication->cache, &level, error))
            return false;
    }
    narinfo_cache_note(&publisher->narinfo_cache, publisher->publication->cache, &files);
    return true;
}

/* Largest first, so that none is left running alone at the end. */
static bool send_archives(struct publisher *publisher, struct error *error)
{
    const struct cache *cache = publisher->publication->cache;
    struct upload **queue = publisher->queue.items;
    size_t count = publisher->queue.count, heavy = 0;
    qsort(queue, count, sizeof *queue, compare_sizes);
    while (heavy < count && pack_is_heavy(queue[heavy]->info, cache->address.compression))
        heavy++;

    /* Only a network has waits to fill with more threads, and xz's encoders are too large for it.
     */
    bool waits = cache_is_remote(cache) && cache->address.compression.method != COMPRESSION_XZ;
    unsigned width = thread_processor_count() * (waits ? 4 : 1);
    width = MIN(width, MAX(publisher->publication->width, 1));
    publisher->next = queue;
    if (!parallel_each(heavy, MIN(width, HEAVY_AT_ONCE), run_upload, publisher, error))
        return false;
    publisher->next = queue + heavy;
    return parallel_each(count - heavy, width, run_upload, publisher, error);
}

static bool run_delta_upload(void *context, size_t index, struct error *error)
{
    struct publisher *publisher = context;
    struct upload *upload = publisher->next[index];
    return delta_upload(&publisher->deltas, &upload->narinfo, error) ||
           error_context(error, "cannot publish '%s'", upload->info->path);
}

/* The heavy ones go one at a time, which bounds the memory. */
static bool send_deltas(struct publisher *publisher, struct error *error)
{
    AUTO_VECTOR(struct upload *) light = {0};
    publisher->next = publisher->queue.items;
    for (size_t i = 0; i < publisher->queue.count; i++) {
        if (!delta_upload_is_heavy(&publisher->deltas, publisher->next[i]->info))
            VECTOR_PUSH(&light, publisher->next[i]);
        else if (!run_delta_upload(publisher, i, error))
            return false;
    }
    publisher->next = light.items;
    return parallel_each(light.count, LIGHT_DELTAS_AT_ONCE, run_delta_upload, publisher, error);
}

static bool send_group(struct publisher *publisher, struct error *error)
{
    struct cache *cache = publisher->publication->cache;
    if (publisher->group.count == 0)
        return true;
    VECTOR_EACH (upload, &publisher->group)
        VECTOR_PUSH(&publisher->queue, upload);
    bool flush = cache->backend->flush && !publisher->publication->skip_sync;
    bool sent = send_archives(publisher, error) &&
                (!cache->address.deltas || send_deltas(publisher, error)) &&
                (!flush || cache->backend->flush(cache, error)) && send_narinfos(publisher, error);
    publisher_empty_group(publisher);
    return sent;
}

static bool is_due(const struct publication *publication, const struct compared_path *item)
{
    return item->standing == STANDING_ABSENT || publication->repair;
}

static bool send_all(struct publisher *publisher, const struct comparison *comparison,
                     struct error *error)
{
    const struct publication *publication = publisher->publication;
    struct reporter *reporter = publication->cache->reporter;
    VECTOR_EACH (item, comparison) {
        report_expect(reporter, ACTIVITY_UPLOAD, is_due(publication, item));
        if (item->standing == STANDING_DIFFERENT && !publication->repair)
            report(reporter, REPORT_WARNING,
                   "'%s' has other bits for '%s'; they stay, unless you pass --repair",
                   publication->cache->address.shown, item->ours->path);
    }
    uint64_t size = 0;
    VECTOR_EACH (item, comparison) {
        if (!is_due(publication, item))
            continue;
        if (item->standing == STANDING_SAME)
            strings_add_all(&item->ours->signatures, &item->theirs.info.signatures);
        VECTOR_PUSH(&publisher->group, (struct upload){.info = item->ours});
        size += item->ours->nar_size;
        if (publisher->group.count < GROUP_COUNT_LIMIT && size < GROUP_SIZE_LIMIT)
            continue;
        size = 0;
        if (!send_group(publisher, error))
            return false;
    }
    return send_group(publisher, error);
}

static bool send_derivations(const struct publication *publication, const struct path_infos *infos,
                             struct error *error)
{
    AUTO_STRINGS derivers = {0}, invalid = {0}, valid = {0};
    VECTOR_EACH (info, infos) {
        if (info->deriver)
            strings_add(&derivers, info->deriver);
    }
    strings_make_set(&derivers);
    if (!store_add_temporary_roots(publication->store, &derivers, error) ||
        !store_select_invalid(publication->store, &derivers, &invalid, error))
        return false;
    VECTOR_EACH (deriver, &derivers) {
        if (!strings_set_has(&invalid, *deriver))
            strings_add(&valid, *deriver);
    }
    if (invalid.count)
        report(publication->cache->reporter, REPORT_WARNING,
               "%zu of the .drv files cannot be published, as this store lacks them: '%s'%s",
               invalid.count, invalid.items[0], invalid.count > 1 ? ", ..." : "");
    return derivation_index_publish(publication->cache, publication->store, &valid, error);
}

bool publication_signer(const struct publication *publication, struct signer *signer,
                        struct error *error)
{
    signer->signs_unsandboxed = publication->settings->sign_unsandboxed;
    return signer_add_files(signer, &publication->cache->address.secret_key_files, error) &&
           signer_add_files(signer, &publication->settings->secret_key_files, error);
}

bool publish(const struct publication *publication, const struct strings *paths,
             struct error *error)
{
    struct cache *cache = publication->cache;
    CLEANUP(publisher_free)
    struct publisher publisher = {publication, .narinfo_cache.settings = publication->settings};
    AUTO_PATH_INFOS infos = {0};
    AUTO_COMPARISON comparison = {0};
    if (!cache->backend->write_archive)
        return error_set(error, "'%s' is a store, not a binary cache", cache->address.shown);
    if (!publication_signer(publication, &publisher.signer, error) ||
        !store_query_closure(publication->store, paths, &infos, error) ||
        !comparison_make(cache, &infos, &comparison, error) ||
        (cache_is_remote(cache) && !staging_create(publication->store, &publisher.staging, error)))
        return false;

    /* In a folder, the finished archive is only renamed. */
    AUTO_FREE char *archives = cache_locate(cache, "nar");
    publisher.spool_directory = publisher.staging.path ?: archives;
    size_t amended = 0;
    bool deltas = cache->address.deltas;
    publisher.deltas = (struct delta_uploader){cache, publication->store, &publisher.bases,
                                               publisher.spool_directory};
    if ((deltas &&
         !delta_bases_find(cache, publication->store, &comparison, &publisher.bases, error)) ||
        !send_all(&publisher, &comparison, error) ||
        (deltas && !delta_bases_record(cache, &publisher.bases, error)))
        return false;
    if (publisher.unsigned_count && publisher.signer.keys.count == 0)
        report(cache->reporter, REPORT_NOTICE,
               "%zu of the paths went unsigned; to sign them, add ?secret-key=FILE to the URL",
               (size_t)publisher.unsigned_count);
    return (publication->repair ||
            comparison_add_signatures(cache, &comparison, &publisher.signer, &amended, error)) &&
           (!publication->derivations || send_derivations(publication, &infos, error));
}
