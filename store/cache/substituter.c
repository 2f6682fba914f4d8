#include "store/cache/substituter.h"

#include "store/cache/import.h"
#include "store/local/gc/roots.h"
#include "store/util/text.h"

struct substituter {
    struct fetcher *fetcher;
    struct offers offers;
    struct store *store;
    bool started;
    unsigned visit; /* marks the candidates that the current walk has seen */
};

struct substituter *substituter_open(const struct cache_settings *settings, struct store *store,
                                     struct fetcher *fetcher, struct reporter *reporter)
{
    struct substituter *substituter = NEW(struct substituter);
    *substituter = (struct substituter){
        .fetcher = fetcher,
        .offers = {.settings = settings, .reporter = reporter, .answers.settings = settings},
        .store = store,
    };
    return substituter;
}

void substituter_close(struct substituter **substituter)
{
    if (!*substituter)
        return;
    offers_free(&(*substituter)->offers);
    free(TAKE(*substituter));
}

static bool add_source(struct substituter *substituter, const char *url, struct error *error)
{
    struct offers *offers = &substituter->offers;
    AUTO_CACHE *cache = NULL;
    if (!cache_open(url, substituter->fetcher, offers->reporter, &cache, error))
        return false;
    if (!offers->insistent) {
        if (cache_is_remote(cache) && fetcher_is_offline(substituter->fetcher))
            return true;
        cache->impatient = true;
        cache->query_timeout = offers->settings->query_timeout;
    }
    VECTOR_PUSH(&offers->sources, (struct cache_state){.cache = TAKE(cache)});
    return true;
}

bool substituter_insist_on(struct substituter *substituter, const char *url, struct error *error)
{
    substituter->offers.insistent = true;
    return add_source(substituter, url, error);
}

static bool start(struct substituter *substituter, struct error *error)
{
    struct offers *offers = &substituter->offers;
    if (substituter->started)
        return true;
    substituter->started = true;
    if (!offers->insistent && offers->settings->substitute) {
        VECTOR_EACH (url, &offers->settings->substituters) {
            if (!add_source(substituter, *url, error))
                return error_context(error, "in the substituters setting");
        }
    }
    return offers->sources.count == 0 ||
           (trust_load(offers->settings, &offers->trust, error) && offers_connect(offers, error));
}

bool substituter_cache(struct substituter *substituter, size_t index, struct cache **cache,
                       struct error *error)
{
    *cache = NULL;
    if (!start(substituter, error))
        return false;
    VECTOR_EACH (source, &substituter->offers.sources) {
        if (!source->down && index-- == 0)
            *cache = source->cache;
    }
    return true;
}

static bool first_visit(const struct substituter *substituter, struct candidate *candidate)
{
    bool first = candidate->visit != substituter->visit;
    candidate->visit = substituter->visit;
    return first;
}

/* Fills in what each of `level` needs, and gathers in `next` those not seen before. */
static bool descend(struct substituter *substituter, const struct candidates *level, bool hold,
                    struct candidates *next, struct error *error)
{
    struct store *store = substituter->store;
    AUTO_STRINGS references = {0}, invalid = {0};
    VECTOR_EACH (item, level) {
        (*item)->needs.count = 0;
        (*item)->imported = false;
        if ((*item)->chosen)
            strings_add_all(&references, &(*item)->chosen->narinfo.info.references);
    }
    if (references.count == 0)
        return true;
    strings_make_set(&references);
    if ((hold && !store_add_temporary_roots(store, &references, error)) ||
        !store_select_invalid(store, &references, &invalid, error))
        return false;
    VECTOR_EACH (item, level) {
        if (!(*item)->chosen)
            continue;
        VECTOR_EACH (reference, &(*item)->chosen->narinfo.info.references) {
            if (!strings_set_has(&invalid, *reference) || text_equal(*reference, (*item)->path))
                continue;
            struct candidate *need = offers_candidate(&substituter->offers, *reference);
            VECTOR_PUSH(&(*item)->needs, need);
            if (first_visit(substituter, need))
                VECTOR_PUSH(next, need);
        }
    }
    return true;
}

/* Appends `root` and all that it needs, references first, and finds out which are complete. One
 * that is met again while it is still open counts as incomplete, so no cycle is ever complete. */
static void walk(struct substituter *substituter, struct candidate *root, struct candidates *order)
{
    AUTO_FREE struct candidates stack = {0};
    for (struct candidate *next = root; next || stack.count;) {
        if (next && first_visit(substituter, next)) {
            next->complete = false;
            next->next_need = 0;
            VECTOR_PUSH(&stack, next);
        }
        if (stack.count == 0)
            return;
        struct candidate *top = stack.items[stack.count - 1];
        next = top->next_need < top->needs.count ? top->needs.items[top->next_need++] : NULL;
        if (next)
            continue;
        bool complete = top->chosen;
        VECTOR_EACH (need, &top->needs)
            complete = complete && (*need)->complete;
        top->complete = complete;
        VECTOR_PUSH(order, top);
        stack.count--;
    }
}

static void walk_all(struct substituter *substituter, const struct strings *paths,
                     struct candidates *order)
{
    substituter->visit++;
    VECTOR_EACH (path, paths)
        walk(substituter, offers_candidate(&substituter->offers, *path), order);
}

/* With `hold`, the references that are found valid stay so. */
static bool resolve(struct substituter *substituter, const struct strings *paths, bool hold,
                    struct strings *offered, struct error *error)
{
    if (paths->count && !start(substituter, error))
        return false;
    if (substituter->offers.sources.count == 0)
        return true;
    AUTO_FREE struct candidates next = {0}, order = {0};
    substituter->visit++;
    VECTOR_EACH (path, paths) {
        struct candidate *candidate = offers_candidate(&substituter->offers, *path);
        if (first_visit(substituter, candidate))
            VECTOR_PUSH(&next, candidate);
    }
    while (next.count) {
        AUTO_FREE struct candidates level = TAKE(next);
        if (!offers_choose(&substituter->offers, &level, error) ||
            !descend(substituter, &level, hold, &next, error))
            return false;
    }
    walk_all(substituter, paths, &order);
    VECTOR_EACH (path, paths) {
        if (offers_candidate(&substituter->offers, *path)->complete)
            strings_add(offered, *path);
    }
    strings_make_set(offered);
    return true;
}

bool substituter_query(struct substituter *substituter, const struct strings *paths,
                       struct strings *offered, struct error *error)
{
    return resolve(substituter, paths, false, offered, error);
}

void substituter_plan(struct substituter *substituter, const struct strings *paths,
                      struct substitution_plan *plan)
{
    AUTO_FREE struct candidates order = {0};
    walk_all(substituter, paths, &order);
    VECTOR_EACH (item, &order) {
        if (!(*item)->chosen)
            continue;
        strings_add(&plan->paths, (*item)->path);
        plan->download_size += (*item)->chosen->narinfo.file_size;
        plan->nar_size += (*item)->chosen->narinfo.info.nar_size;
    }
    strings_make_set(&plan->paths);
}

/* Each round either imports all that is offered, or withdraws an offer. */
bool substituter_fetch(struct substituter *substituter, const struct strings *paths,
                       struct substitution_options options, struct strings *failed,
                       struct error *error)
{
    struct store *store = substituter->store;
    AUTO_STRINGS wanted = {0};
    if (paths->count == 0)
        return true;
    if (options.repair)
        strings_add_all(&wanted, paths);
    if (!store_add_temporary_roots(store, paths, error) ||
        (!options.repair && !store_select_invalid(store, paths, &wanted, error)))
        return false;

    CLEANUP(importer_free) struct importer importer = {&substituter->offers, .store = store};
    for (;;) {
        AUTO_STRINGS offered = {0};
        AUTO_FREE struct candidates order = {0};
        if (!resolve(substituter, &wanted, true, &offered, error))
            return false;
        if (offered.count == 0)
            break;
        walk_all(substituter, &offered, &order);
        if (!import_all(&importer, &order, options.width, options.repair, error))
            return false;
        AUTO_STRINGS before = TAKE(wanted);
        VECTOR_EACH (path, &before) {
            if (!offers_candidate(&substituter->offers, *path)->imported)
                strings_add(&wanted, *path);
        }
    }
    strings_add_all(failed, &wanted);
    strings_make_set(failed);
    return true;
}

char *substituter_explain(struct substituter *substituter, const char *path)
{
    struct offers *offers = &substituter->offers;
    struct candidate *root = map_get(&offers->candidates, path);
    if (!root || offers->sources.count == 0)
        return NULL;
    AUTO_FREE struct candidates order = {0};
    AUTO_STRINGS lines = {0};
    substituter->visit++;
    walk(substituter, root, &order);
    VECTOR_EACH (item, &order) {
        if ((*item)->chosen)
            continue;
        if (*item != root)
            strings_add_owned(&lines, text_format("  it needs '%s', of which:", (*item)->path));
        offers_explain(offers, *item, &lines);
        return strings_join(&lines, "\n");
    }
    return text_copy("  by what the cache says, its references form a cycle");
}
