#include "store/cache/candidates.h"

#include <errno.h>

#include "store/util/interrupt.h"
#include "store/util/text.h"
#include "store/util/thread.h"

enum {
    WARNING_LIMIT = 10, /* a cache with a foreign key would otherwise draw one for every path */
    JUDGEMENTS_PER_THREAD = 32,
};

static void give_up_on(struct offers *offers, struct cache_state *source,
                       const struct error *reason)
{
    if (atomic_exchange(&source->down, true))
        return;
    source->failure = text_copy(reason->message);
    if (offers->insistent)
        return;
    AUTO_ERROR warning = {0};
    error_set(&warning, "%s; doing without that cache", reason->message);
    if (reason->hint)
        error_hint(&warning, "%s", reason->hint);
    report_error(offers->reporter, REPORT_WARNING, &warning);
}

static bool connect_one(void *context, size_t index, struct error *error)
{
    struct offers *offers = context;
    struct cache_state *source = &offers->sources.items[index];
    if (cache_connect(source->cache, false, error))
        return true;
    if (offers->insistent || interrupt_signal())
        return false;
    give_up_on(offers, source, error);
    return true;
}

bool offers_connect(struct offers *offers, struct error *error)
{
    /* Side by side, so that silent caches share one timeout. */
    size_t count = offers->sources.count;
    if (!parallel_each(count, (unsigned)count, connect_one, offers, error))
        return false;
    /* An insertion sort, which keeps the user's order among equals. */
    struct cache_state *items = offers->sources.items;
    for (size_t i = 1; i < count; i++) {
        for (size_t j = i; j > 0 && items[j].cache->priority < items[j - 1].cache->priority; j--) {
            struct cache_state moved = items[j];
            items[j] = items[j - 1];
            items[j - 1] = moved;
        }
    }
    return true;
}

struct candidate *offers_candidate(struct offers *offers, const char *path)
{
    struct map_entry *entry = map_insert(&offers->candidates, slice_of(path));
    if (!entry->value) {
        size_t count = offers->sources.count;
        struct candidate *candidate =
            memory_zeroed(1, sizeof *candidate + count * sizeof(struct offer));
        candidate->path = entry->key;
        for (size_t i = 0; i < count; i++)
            candidate->offers[i].source = &offers->sources.items[i];
        entry->value = candidate;
    }
    return entry->value;
}

static void offer_reset(struct offer *offer)
{
    narinfo_free(&offer->narinfo);
    free(offer->refusal);
    free(offer->tree);
    *offer = (struct offer){.source = offer->source};
}

static void offer_refuse(struct offer *offer, const char *reason)
{
    free(offer->refusal);
    offer->refusal = text_copy(reason);
}

static bool offer_is_open(const struct offer *offer)
{
    return offer->state == OFFER_PRESENT && !offer->spoiled &&
           (offer->tree || !offer->source->down);
}

/* Signatures on the same bits add up, whichever cache holds them. */
static void gather_signatures(const struct offers *offers, struct candidate *candidate,
                              struct offer *offer)
{
    struct path_info *info = &offer->narinfo.info;
    for (size_t i = 0; i < offers->sources.count; i++) {
        const struct offer *other = &candidate->offers[i];
        if (other != offer && other->state == OFFER_PRESENT &&
            narinfo_agree(info, &other->narinfo.info))
            strings_add_all(&info->signatures, &other->narinfo.info.signatures);
    }
    strings_make_set(&info->signatures);
}

static void judge(const struct offers *offers, struct candidate *candidate)
{
    candidate->chosen = NULL;
    for (size_t i = 0; i < offers->sources.count && !candidate->chosen; i++) {
        struct offer *offer = &candidate->offers[i];
        if (!offer_is_open(offer))
            continue;
        AUTO_ERROR reason = {0};
        gather_signatures(offers, candidate, offer);
        if (offer->source->cache->address.trusted ||
            trust_accepts(&offers->trust, &offer->narinfo.info, &reason))
            candidate->chosen = offer;
        offer_refuse(offer, reason.message);
    }
}

/* One batch of questions to one cache. */
struct inquiry {
    struct offers *offers;
    size_t source;
    struct candidates candidates;
    struct cache_files files; /* one for each */
    bool *known;              /* NULL unless the answers are recalled */
};

static void inquiry_free(struct inquiry *inquiry)
{
    free(inquiry->candidates.items);
    cache_files_free(&inquiry->files);
    free(inquiry->known);
}

static bool take_answer(void *context, size_t index, struct error *error)
{
    const struct inquiry *inquiry = context;
    if (inquiry->known && !inquiry->known[index])
        return true;
    const struct cache_file *file = &inquiry->files.items[index];
    struct candidate *candidate = inquiry->candidates.items[index];
    struct offer *offer = &candidate->offers[inquiry->source];
    offer->recalled = inquiry->known;
    offer->state = file->found ? OFFER_PRESENT : OFFER_MISSING;
    if (!file->found)
        return true;
    if (narinfo_parse(buffer_slice(&file->contents), file->path, &offer->narinfo, error)) {
        judge(inquiry->offers, candidate);
    } else {
        offer->state = OFFER_UNREADABLE;
        offer_refuse(offer, error->message);
    }
    /* It may have been repaired since, or gained a signature. */
    if (offer->recalled && !candidate->chosen)
        offer_reset(offer);
    return true;
}

static bool inquire(struct offers *offers, size_t index, const struct candidates *candidates,
                    bool from_memory, struct error *error)
{
    struct cache_state *source = &offers->sources.items[index];
    CLEANUP(inquiry_free) struct inquiry inquiry = {.offers = offers, .source = index};
    VECTOR_EACH (item, candidates) {
        struct candidate *candidate = *item;
        if (candidate->chosen || candidate->offers[index].state != OFFER_UNASKED || source->down ||
            (from_memory && candidate->stale))
            continue;
        VECTOR_PUSH(&inquiry.candidates, candidate);
        cache_files_add_narinfo(&inquiry.files, candidate->path);
    }
    size_t count = inquiry.files.count;
    if (count == 0)
        return true;

    AUTO_ERROR failure = {0};
    if (from_memory) {
        inquiry.known = memory_zeroed(count, sizeof(bool));
        narinfo_cache_recall(&offers->answers, source->cache, &inquiry.files, inquiry.known);
    } else if (cache_read_files(source->cache, &inquiry.files, &failure)) {
        narinfo_cache_note(&offers->answers, source->cache, &inquiry.files);
    } else {
        if (offers->insistent || interrupt_signal())
            return error_move(error, &failure);
        give_up_on(offers, source, &failure);
        return true;
    }
    unsigned width = count < JUDGEMENTS_PER_THREAD ? 1 : thread_processor_count();
    return parallel_each(count, width, take_answer, &inquiry, error);
}

static void report_refusal(struct offers *offers, const struct candidate *candidate,
                           struct offer *offer)
{
    if (!offer->refusal || offer->reported || offers->insistent)
        return;
    offer->reported = true;
    unsigned earlier = offers->warnings++;
    report(offers->reporter, earlier < WARNING_LIMIT ? REPORT_WARNING : REPORT_DETAIL,
           "refusing '%s' from '%s': %s", candidate->path, offer->source->cache->address.shown,
           offer->refusal);
    if (earlier == WARNING_LIMIT)
        report(offers->reporter, REPORT_WARNING, "more paths were refused; --verbose lists them");
}

bool offers_choose(struct offers *offers, const struct candidates *candidates, struct error *error)
{
    VECTOR_EACH (candidate, candidates) {
        if (!(*candidate)->chosen || !offer_is_open((*candidate)->chosen))
            judge(offers, *candidate);
    }
    bool recall = !offers->insistent && !offers->settings->refresh;
    for (size_t i = 0; i < offers->sources.count; i++) {
        if ((recall && cache_is_remote(offers->sources.items[i].cache) &&
             !inquire(offers, i, candidates, true, error)) ||
            !inquire(offers, i, candidates, false, error))
            return false;
    }
    VECTOR_EACH (candidate, candidates) {
        for (size_t i = 0; i < offers->sources.count; i++)
            report_refusal(offers, *candidate, &(*candidate)->offers[i]);
    }
    return true;
}

void offers_withdraw(struct offers *offers, struct candidate *candidate, const struct error *reason)
{
    struct offer *offer = TAKE(candidate->chosen);
    if (reason->system_code == EHOSTDOWN || reason->system_code == ETIMEDOUT) {
        give_up_on(offers, offer->source, reason);
    } else if (offer->recalled) {
        candidate->stale = true;
        offer_reset(offer);
    } else {
        AUTO_FREE char *missing = text_format("its archive is missing (%s)", reason->message);
        offer->spoiled = true;
        offer->reported = false;
        offer_refuse(offer, reason->system_code == ENOENT ? missing : reason->message);
        report_refusal(offers, candidate, offer);
    }
}

void offers_explain(const struct offers *offers, const struct candidate *candidate,
                    struct strings *lines)
{
    for (size_t i = 0; i < offers->sources.count; i++) {
        const struct offer *offer = &candidate->offers[i];
        const char *reason = offer->refusal ?: offer->source->failure;
        if (!reason)
            reason = offer->recalled ? "it was not there a while ago; --refresh asks again"
                                     : "it is not there";
        strings_add_owned(lines,
                          text_format("  %s: %s", offer->source->cache->address.shown, reason));
    }
}

void offers_free(struct offers *offers)
{
    VECTOR_EACH (entry, &offers->candidates) {
        struct candidate *candidate = entry->value;
        for (size_t i = 0; i < offers->sources.count; i++)
            offer_reset(&candidate->offers[i]);
        free(candidate->needs.items);
        free(candidate);
    }
    map_free(&offers->candidates);
    VECTOR_EACH (source, &offers->sources) {
        cache_close(&source->cache);
        free(source->failure);
    }
    free(offers->sources.items);
    trust_free(&offers->trust);
    narinfo_cache_close(&offers->answers);
}
