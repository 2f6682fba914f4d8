#include "store/cache/candidates.h"

#include <errno.h>

#include "store/util/interrupt.h"
#include "store/util/text.h"
#include "store/util/thread.h"

enum {
    WARNING_LIMIT = 10, /* a cache with a foreign key would otherwise draw one for every path */
    JUDGEMENTS_PER_THREAD = 32,
};

void candidates_init(struct candidates *candidates, const struct cache_settings *settings,
                     struct fetcher *fetcher, struct reporter *reporter)
{
    *candidates = (struct candidates){.settings = settings,
                                      .reporter = reporter,
                                      .fetcher = fetcher,
                                      .narinfo_cache.settings = settings};
}

static bool add_cache(struct candidates *candidates, const char *url, struct error *error)
{
    AUTO_CACHE *cache = NULL;
    if (!cache_open(url, candidates->fetcher, candidates->reporter, &cache, error))
        return false;
    if (!candidates->insistent) {
        if (cache_is_remote(cache) && fetcher_is_offline(candidates->fetcher))
            return true;
        cache->impatient = true;
        cache->query_timeout = candidates->settings->query_timeout;
    }
    VECTOR_PUSH(&candidates->caches, (struct cache_state){.cache = TAKE(cache)});
    return true;
}

bool candidates_insist_on(struct candidates *candidates, const char *url, struct error *error)
{
    candidates->insistent = true;
    return add_cache(candidates, url, error);
}

static void give_up_on(struct candidates *candidates, struct cache_state *origin,
                       const struct error *reason)
{
    if (atomic_exchange(&origin->down, true))
        return;
    origin->failure = text_copy(reason->message);
    if (candidates->insistent)
        return;
    AUTO_ERROR warning = {0};
    error_set(&warning, "%s; doing without that cache", reason->message);
    if (reason->hint)
        error_hint(&warning, "%s", reason->hint);
    report_error(candidates->reporter, REPORT_WARNING, &warning);
}

static bool connect_one(void *context, size_t index, struct error *error)
{
    struct candidates *candidates = context;
    struct cache_state *origin = &candidates->caches.items[index];
    if (cache_connect(origin->cache, false, error))
        return true;
    if (candidates->insistent || interrupt_is_requested())
        return false;
    give_up_on(candidates, origin, error);
    return true;
}

static bool connect_all(struct candidates *candidates, struct error *error)
{
    /* Side by side, so that silent caches share one timeout. */
    size_t count = candidates->caches.count;
    if (!parallel_each(count, (unsigned)count, connect_one, candidates, error))
        return false;
    /* An insertion sort, which keeps the user's order among equals. */
    struct cache_state *items = candidates->caches.items;
    for (size_t i = 1; i < count; i++) {
        for (size_t j = i; j > 0 && items[j].cache->priority < items[j - 1].cache->priority; j--) {
            struct cache_state moved = items[j];
            items[j] = items[j - 1];
            items[j - 1] = moved;
        }
    }
    return true;
}

bool candidates_start(struct candidates *candidates, struct error *error)
{
    const struct cache_settings *settings = candidates->settings;
    if (candidates->started)
        return true;
    candidates->started = true;
    if (!candidates->insistent && settings->substitute) {
        VECTOR_EACH (url, &settings->substituters) {
            if (!add_cache(candidates, *url, error))
                return error_context(error, "in the substituters setting");
        }
    }
    return candidates->caches.count == 0 ||
           (trust_load(settings, &candidates->trust, error) && connect_all(candidates, error));
}

struct candidate *candidates_find(struct candidates *candidates, const char *path)
{
    struct map_entry *entry = map_insert(&candidates->by_path, slice_of(path));
    if (!entry->value) {
        size_t count = candidates->caches.count;
        struct candidate *candidate =
            memory_zeroed(1, sizeof *candidate + count * sizeof(struct offer));
        candidate->path = entry->key;
        for (size_t i = 0; i < count; i++)
            candidate->offers[i].origin = &candidates->caches.items[i];
        entry->value = candidate;
    }
    return entry->value;
}

static void offer_reset(struct offer *offer)
{
    narinfo_free(&offer->narinfo);
    free(offer->refusal);
    free(offer->tree);
    *offer = (struct offer){.origin = offer->origin};
}

static void offer_refuse(struct offer *offer, const char *reason)
{
    free(offer->refusal);
    offer->refusal = text_copy(reason);
}

static bool offer_is_open(const struct offer *offer)
{
    return offer->state == OFFER_PRESENT && !offer->spoiled &&
           (offer->tree || !offer->origin->down);
}

/* Signatures on the same bits add up, whichever cache holds them. */
static void gather_signatures(const struct candidates *candidates, struct candidate *candidate,
                              struct offer *offer)
{
    struct path_info *info = &offer->narinfo.info;
    for (size_t i = 0; i < candidates->caches.count; i++) {
        const struct offer *other = &candidate->offers[i];
        if (other != offer && other->state == OFFER_PRESENT &&
            narinfo_agree(info, &other->narinfo.info))
            strings_add_all(&info->signatures, &other->narinfo.info.signatures);
    }
    strings_make_set(&info->signatures);
}

static void judge(const struct candidates *candidates, struct candidate *candidate)
{
    candidate->chosen = NULL;
    for (size_t i = 0; i < candidates->caches.count && !candidate->chosen; i++) {
        struct offer *offer = &candidate->offers[i];
        if (!offer_is_open(offer))
            continue;
        AUTO_ERROR reason = {0};
        gather_signatures(candidates, candidate, offer);
        if (offer->origin->cache->address.trusted ||
            trust_accepts(&candidates->trust, &offer->narinfo.info, &reason))
            candidate->chosen = offer;
        offer_refuse(offer, reason.message);
    }
}

/* One batch of questions to one cache. */
struct inquiry {
    struct candidates *candidates;
    size_t cache_index;
    struct candidate_list list;
    struct cache_files files; /* one for each */
    bool *known;              /* NULL unless the answers are recalled */
};

static void inquiry_free(struct inquiry *inquiry)
{
    free(inquiry->list.items);
    cache_files_free(&inquiry->files);
    free(inquiry->known);
}

static bool take_answer(void *context, size_t index, struct error *error)
{
    const struct inquiry *inquiry = context;
    if (inquiry->known && !inquiry->known[index])
        return true;
    const struct cache_file *file = &inquiry->files.items[index];
    struct candidate *candidate = inquiry->list.items[index];
    struct offer *offer = &candidate->offers[inquiry->cache_index];
    offer->recalled = inquiry->known;
    offer->state = file->found ? OFFER_PRESENT : OFFER_MISSING;
    if (!file->found)
        return true;
    if (narinfo_parse(buffer_slice(&file->contents), file->path, &offer->narinfo, error)) {
        judge(inquiry->candidates, candidate);
    } else {
        offer->state = OFFER_UNREADABLE;
        offer_refuse(offer, error->message);
    }
    /* It may have been repaired since, or gained a signature. */
    if (offer->recalled && !candidate->chosen)
        offer_reset(offer);
    return true;
}

static bool inquire(struct candidates *candidates, size_t index, const struct candidate_list *list,
                    bool from_memory, struct error *error)
{
    struct cache_state *origin = &candidates->caches.items[index];
    CLEANUP(inquiry_free) struct inquiry inquiry = {.candidates = candidates, .cache_index = index};
    VECTOR_EACH (item, list) {
        struct candidate *candidate = *item;
        if (candidate->chosen || candidate->offers[index].state != OFFER_UNASKED || origin->down ||
            (from_memory && candidate->stale))
            continue;
        VECTOR_PUSH(&inquiry.list, candidate);
        cache_files_add_narinfo(&inquiry.files, candidate->path);
    }
    size_t count = inquiry.files.count;
    if (count == 0)
        return true;

    AUTO_ERROR failure = {0};
    if (from_memory) {
        inquiry.known = memory_zeroed(count, sizeof(bool));
        narinfo_cache_recall(&candidates->narinfo_cache, origin->cache, &inquiry.files,
                             inquiry.known);
    } else if (cache_read_files(origin->cache, &inquiry.files, &failure)) {
        narinfo_cache_note(&candidates->narinfo_cache, origin->cache, &inquiry.files);
    } else {
        if (candidates->insistent || interrupt_is_requested())
            return error_move(error, &failure);
        give_up_on(candidates, origin, &failure);
        return true;
    }
    unsigned width = count < JUDGEMENTS_PER_THREAD ? 1 : thread_processor_count();
    return parallel_each(count, width, take_answer, &inquiry, error);
}

static void report_refusal(struct candidates *candidates, const struct candidate *candidate,
                           struct offer *offer)
{
    if (!offer->refusal || offer->reported || candidates->insistent)
        return;
    offer->reported = true;
    unsigned earlier = candidates->warnings++;
    report(candidates->reporter, earlier < WARNING_LIMIT ? REPORT_WARNING : REPORT_DETAIL,
           "refusing '%s' from '%s': %s", candidate->path, offer->origin->cache->address.shown,
           offer->refusal);
    if (earlier == WARNING_LIMIT)
        report(candidates->reporter, REPORT_WARNING,
               "more paths were refused; --verbose lists them");
}

bool candidates_choose(struct candidates *candidates, const struct candidate_list *list,
                       struct error *error)
{
    VECTOR_EACH (candidate, list) {
        if (!(*candidate)->chosen || !offer_is_open((*candidate)->chosen))
            judge(candidates, *candidate);
    }
    bool recall = !candidates->insistent && !candidates->settings->refresh;
    for (size_t i = 0; i < candidates->caches.count; i++) {
        if ((recall && cache_is_remote(candidates->caches.items[i].cache) &&
             !inquire(candidates, i, list, true, error)) ||
            !inquire(candidates, i, list, false, error))
            return false;
    }
    VECTOR_EACH (candidate, list) {
        for (size_t i = 0; i < candidates->caches.count; i++)
            report_refusal(candidates, *candidate, &(*candidate)->offers[i]);
    }
    return true;
}

void candidate_keep_tree(struct candidate *candidate, char *tree)
{
    candidate->chosen->tree = tree;
}

void candidates_forget_trees(struct candidates *candidates)
{
    VECTOR_EACH (entry, &candidates->by_path) {
        struct candidate *candidate = entry->value;
        for (size_t i = 0; i < candidates->caches.count; i++)
            free(TAKE(candidate->offers[i].tree));
    }
}

void candidates_withdraw(struct candidates *candidates, struct candidate *candidate,
                         const struct error *reason)
{
    struct offer *offer = TAKE(candidate->chosen);
    if (reason->system_code == EHOSTDOWN || reason->system_code == ETIMEDOUT) {
        give_up_on(candidates, offer->origin, reason);
    } else if (offer->recalled) {
        candidate->stale = true;
        offer_reset(offer);
    } else {
        AUTO_FREE char *missing = text_format("its archive is missing (%s)", reason->message);
        offer->spoiled = true;
        offer->reported = false;
        offer_refuse(offer, reason->system_code == ENOENT ? missing : reason->message);
        report_refusal(candidates, candidate, offer);
    }
}

void candidates_explain(const struct candidates *candidates, const struct candidate *candidate,
                        struct strings *lines)
{
    for (size_t i = 0; i < candidates->caches.count; i++) {
        const struct offer *offer = &candidate->offers[i];
        const char *reason = offer->refusal ?: offer->origin->failure;
        if (!reason)
            reason = offer->recalled ? "it was not there a while ago; --refresh asks again"
                                     : "it is not there";
        strings_add_owned(lines,
                          text_format("  %s: %s", offer->origin->cache->address.shown, reason));
    }
}

void candidates_free(struct candidates *candidates)
{
    VECTOR_EACH (entry, &candidates->by_path) {
        struct candidate *candidate = entry->value;
        for (size_t i = 0; i < candidates->caches.count; i++)
            offer_reset(&candidate->offers[i]);
        free(candidate);
    }
    map_free(&candidates->by_path);
    VECTOR_EACH (origin, &candidates->caches) {
        cache_close(&origin->cache);
        free(origin->failure);
    }
    free(candidates->caches.items);
    trust_free(&candidates->trust);
    narinfo_cache_close(&candidates->narinfo_cache);
}
