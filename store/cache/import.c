#include "store/cache/import.h"

#include <errno.h>
#include <sys/param.h>

#include "store/cache/download.h"
#include "store/local/path_lock.h"
#include "store/util/clock.h"
#include "store/util/file.h"
#include "store/util/interrupt.h"
#include "store/util/path.h"
#include "store/util/text.h"
#include "store/util/thread.h"

enum {
    GROUP_LIMIT = 1024,      /* paths locked at once: the kernel keeps locks in a list */
    LARGE_ARCHIVE = 4 << 20, /* these start first, so that none is left running alone at the end */
    DECODER_BUDGET = 48 << 20,
    DELTA_MEMORY = 20 << 20,
    COMMIT_INTERVAL_MS = 100,
};

struct import_job {
    const struct closure_node *node;
    const struct offer *offer;         /* the chosen one */
    struct path_info info;             /* what the store will record; borrowed from the offer */
    const struct narinfo_delta *delta; /* to try first, or NULL */
    atomic_bool unpacked;
};

struct import_group {
    struct importer *importer;
    const struct substitution_options *options;
    bool *imported;                    /* by position in the order, which spans all groups */
    VECTOR(struct import_job) jobs;    /* references first */
    VECTOR(struct import_job *) queue; /* as they are started */
    pthread_mutex_t committing;        /* guards `committed_at` and `imported` */
    int64_t committed_at;
    atomic_bool news;      /* a job has ended since the last commit began */
    pthread_mutex_t mutex; /* guards `budget` */
    pthread_cond_t budget_grew;
    uint64_t budget;
};

static void group_free(struct import_group *group)
{
    free(group->jobs.items);
    free(group->queue.items);
}

/* A decoder holds a window of what it has produced. These are the sizes at the usual levels. */
static uint64_t decoder_memory(const struct import_job *job)
{
    const struct narinfo *narinfo = &job->offer->narinfo;
    if (job->delta)
        return MIN(2 * narinfo->info.nar_size, DELTA_MEMORY);
    static const uint64_t mebibytes[] = {[COMPRESSION_NONE] = 0,
                                         [COMPRESSION_ZSTD] = 3,
                                         [COMPRESSION_XZ] = 9,
                                         [COMPRESSION_BZIP2] = 4};
    return MIN(narinfo->info.nar_size, mebibytes[narinfo->compression] << 20);
}

static void budget_take(struct import_group *group, uint64_t amount)
{
    WITH_MUTEX(&group->mutex);
    while (group->budget < amount)
        pthread_cond_wait(&group->budget_grew, &group->mutex);
    group->budget -= amount;
}

static void budget_return(struct import_group *group, uint64_t amount)
{
    WITH_MUTEX(&group->mutex);
    group->budget += amount;
    pthread_cond_broadcast(&group->budget_grew);
}

static bool download(struct importer *importer, const struct import_job *job, const char *name,
                     struct activity *activity, struct error *error)
{
    struct cache *cache = job->offer->origin->cache;
    const struct narinfo *narinfo = &job->offer->narinfo;
    int at = importer->staging.descriptor;
    if (job->delta) {
        AUTO_ERROR reason = {0};
        activity_saving(activity, narinfo->file_size - job->delta->size);
        if (cache_download_delta(cache, narinfo, job->delta, importer->store, at, name, activity,
                                 &reason)) {
            importer->delta_bytes += job->delta->size;
            importer->spared_bytes += narinfo->file_size;
            return true;
        }
        activity_saving(activity, 0);
        if (!interrupt_check(error) || !tree_remove(at, name, error))
            return false;
        report(cache->reporter, REPORT_NOTICE,
               "fetching all of '%s', as its delta from '%s' failed: %s", job->info.path,
               job->delta->base, reason.message);
    }
    return cache_download(cache, narinfo, at, name, activity, error);
}

static bool unpack_and_check(struct importer *importer, const struct import_job *job,
                             const char *name, struct activity *activity, struct error *error)
{
    AUTO_FREE char *tree = path_join(importer->staging.path, name);
    if (!download(importer, job, name, activity, error) ||
        (job->info.content_address && !trust_check_contents(&job->info, tree, error)))
        return false;
    candidate_keep_tree(job->node->candidate, TAKE(tree));
    return true;
}

static bool is_local_trouble(const struct error *error)
{
    int code = error->system_code;
    return interrupt_is_requested() || code == ENOSPC || code == EDQUOT || code == EMFILE;
}

/* Succeeds also if the offer turns out bad, and withdraws it. */
static bool obtain(struct import_group *group, struct import_job *job, struct error *error)
{
    struct importer *importer = group->importer;
    struct reporter *reporter = importer->candidates->reporter;
    struct candidate *candidate = job->node->candidate;
    /* The store keeps only addresses that were proved: no signature covers them. */
    if (!trust_is_self_certifying(&job->info))
        job->info.content_address = NULL;
    if (job->offer->tree || job->offer->origin->down) {
        report_expect(reporter, ACTIVITY_SUBSTITUTE, -1);
        job->unpacked = job->offer->tree != NULL;
        return true;
    }
    AUTO_FREE char *name = text_format("%u", importer->serial++);
    AUTO_ERROR failure = {0};
    struct activity *activity = activity_start(reporter, ACTIVITY_SUBSTITUTE, candidate->path);
    job->unpacked = unpack_and_check(importer, job, name, activity, &failure);
    activity_finish(activity, job->unpacked);
    if (job->unpacked)
        return true;
    if (is_local_trouble(&failure)) {
        error_move(error, &failure);
        return error_context(error, "cannot fetch '%s'", candidate->path);
    }
    candidates_withdraw(importer->candidates, candidate, &failure);
    return tree_remove(importer->staging.descriptor, name, error);
}

static bool commit_ready(struct import_group *group, struct error *error)
{
    AUTO_VECTOR(struct store_entry) entries = {0};
    VECTOR_EACH (job, &group->jobs) {
        bool ready = job->unpacked && !group->imported[job->node->position];
        VECTOR_EACH (need, &job->node->needs)
            ready = ready && group->imported[(*need)->position];
        if (!ready)
            continue;
        group->imported[job->node->position] = true;
        VECTOR_PUSH(&entries, (struct store_entry){&job->info, job->offer->tree,
                                                   group->options->repair, .unpacked = true});
    }
    bool committed = store_commit(group->importer->store, entries.items, entries.count, error);
    /* After a failure, later commits would only complain of missing references. */
    group->committed_at = committed ? clock_milliseconds() : INT64_MAX;
    for (size_t i = 0; committed && group->options->arrived && i < entries.count; i++)
        group->options->arrived(group->options->context, entries.items[i].info->path);
    return committed;
}

/* Somebody waits for each path, so none may be left until the next job ends. What arrives during
 * one commit shares the next. */
static bool commit_at_once(struct import_group *group, struct error *error)
{
    bool succeeded = true;
    group->news = true;
    while (succeeded && group->news && pthread_mutex_trylock(&group->committing) == 0) {
        group->news = false;
        succeeded = group->committed_at == INT64_MAX || commit_ready(group, error);
        pthread_mutex_unlock(&group->committing);
    }
    return succeeded;
}

static bool run_job(void *context, size_t index, struct error *error)
{
    struct import_group *group = context;
    struct import_job *job = group->queue.items[index];
    job->delta = cache_choose_delta(group->importer->store, &job->offer->narinfo, true);
    uint64_t memory = decoder_memory(job);
    budget_take(group, memory);
    bool succeeded = obtain(group, job, error);
    budget_return(group, memory);
    if (succeeded && group->options->arrived)
        return commit_at_once(group, error);
    if (!succeeded || pthread_mutex_trylock(&group->committing) != 0)
        return succeeded;
    if (clock_milliseconds() - group->committed_at >= COMMIT_INTERVAL_MS)
        succeeded = commit_ready(group, error);
    pthread_mutex_unlock(&group->committing);
    return succeeded;
}

static int compare_jobs(const void *a, const void *b)
{
    const struct import_job *first = *(struct import_job *const *)a,
                            *second = *(struct import_job *const *)b;
    uint64_t first_size = first->offer->narinfo.info.nar_size / LARGE_ARCHIVE;
    uint64_t second_size = second->offer->narinfo.info.nar_size / LARGE_ARCHIVE;
    if (first_size != second_size)
        return first_size > second_size ? -1 : 1;
    return (first > second) - (first < second);
}

static bool import_group(struct import_group *group, const struct closure_order *members,
                         struct error *error)
{
    struct importer *importer = group->importer;
    AUTO_STRINGS paths = {0}, invalid = {0};
    AUTO_PATH_LOCK lock = {0};
    VECTOR_EACH (member, members)
        strings_add(&paths, (*member)->candidate->path);
    strings_make_set(&paths);
    if (!path_lock_wait(importer->store, &paths, &lock, error) ||
        !store_select_invalid(importer->store, &paths, &invalid, error))
        return false;

    VECTOR_EACH (member, members) {
        const struct candidate *candidate = (*member)->candidate;
        if (!group->options->repair && !strings_set_has(&invalid, candidate->path)) {
            group->imported[(*member)->position] = true;
            report_expect(importer->candidates->reporter, ACTIVITY_SUBSTITUTE, -1);
        } else {
            VECTOR_PUSH(&group->jobs, (struct import_job){*member, candidate->chosen,
                                                          .info = candidate->chosen->narinfo.info});
        }
    }
    if (group->jobs.count == 0)
        return true;
    VECTOR_EACH (job, &group->jobs)
        VECTOR_PUSH(&group->queue, job);
    qsort(group->queue.items, group->queue.count, sizeof *group->queue.items, compare_jobs);

    group->committed_at = clock_milliseconds();
    return parallel_each(group->queue.count, MAX(group->options->width, 1), run_job, group,
                         error) &&
           commit_ready(group, error);
}

bool import_all(struct importer *importer, const struct closure_order *order,
                const struct substitution_options *options, struct strings *imported,
                struct error *error)
{
    if (!importer->staging.path && !staging_create(importer->store, &importer->staging, error))
        return false;
    report_expect(importer->candidates->reporter, ACTIVITY_SUBSTITUTE, (int64_t)order->count);
    AUTO_FREE bool *done = memory_zeroed(order->count, sizeof(bool));
    for (size_t first = 0; first < order->count; first += GROUP_LIMIT) {
        struct closure_order members = {order->items + first,
                                        .count = MIN(order->count - first, GROUP_LIMIT)};
        CLEANUP(group_free)
        struct import_group group = {
            .importer = importer,
            .options = options,
            .imported = done,
            .committing = PTHREAD_MUTEX_INITIALIZER,
            .mutex = PTHREAD_MUTEX_INITIALIZER,
            .budget_grew = PTHREAD_COND_INITIALIZER,
            .budget = DECODER_BUDGET,
        };
        if (!import_group(&group, &members, error))
            return false;
    }
    VECTOR_EACH (node, order) {
        if (done[(*node)->position])
            strings_add(imported, (*node)->candidate->path);
    }
    strings_make_set(imported);
    uint64_t sent = atomic_exchange(&importer->delta_bytes, 0);
    uint64_t spared = atomic_exchange(&importer->spared_bytes, 0);
    if (spared)
        report(importer->candidates->reporter, REPORT_NOTICE, "fetched %s of deltas instead of %s",
               text_size(sent).text, text_size(spared).text);
    return true;
}

void importer_free(struct importer *importer)
{
    candidates_forget_trees(importer->candidates);
    staging_free(&importer->staging);
}
