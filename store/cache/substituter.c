#include "store/cache/substituter.h"

#include "store/cache/closure_walk.h"
#include "store/cache/download.h"
#include "store/cache/import.h"
#include "store/local/gc/roots.h"
#include "store/util/text.h"

struct substituter {
    struct store *store;
    struct candidates candidates;
    struct closure_walk walk;
};

struct substituter *substituter_open(const struct cache_settings *settings, struct store *store,
                                     struct fetcher *fetcher, struct reporter *reporter)
{
    struct substituter *substituter = NEW(struct substituter);
    substituter->store = store;
    candidates_init(&substituter->candidates, settings, fetcher, reporter);
    substituter->walk = (struct closure_walk){&substituter->candidates, .store = store};
    return substituter;
}

void substituter_close(struct substituter **substituter)
{
    if (!*substituter)
        return;
    closure_walk_free(&(*substituter)->walk);
    candidates_free(&(*substituter)->candidates);
    free(TAKE(*substituter));
}

bool substituter_insist_on(struct substituter *substituter, const char *url, struct error *error)
{
    return candidates_insist_on(&substituter->candidates, url, error);
}

bool substituter_cache(struct substituter *substituter, size_t index, struct cache **cache,
                       struct error *error)
{
    *cache = NULL;
    if (!candidates_start(&substituter->candidates, error))
        return false;
    VECTOR_EACH (origin, &substituter->candidates.caches) {
        if (!origin->down && index-- == 0)
            *cache = origin->cache;
    }
    return true;
}

static bool explore(struct substituter *substituter, const struct strings *paths, bool hold,
                    struct strings *offered, struct error *error)
{
    if (paths->count && !candidates_start(&substituter->candidates, error))
        return false;
    return substituter->candidates.caches.count == 0 ||
           closure_walk_explore(&substituter->walk, paths, hold, offered, error);
}

bool substituter_query(struct substituter *substituter, const struct strings *paths,
                       struct strings *offered, struct error *error)
{
    return explore(substituter, paths, false, offered, error);
}

void substituter_plan(struct substituter *substituter, const struct strings *paths,
                      struct substitution_plan *plan)
{
    AUTO_FREE struct closure_order order = closure_walk_order(&substituter->walk, paths);
    VECTOR_EACH (node, &order) {
        const struct candidate *candidate = (*node)->candidate;
        if (!candidate->chosen)
            continue;
        strings_add(&plan->paths, candidate->path);
        const struct narinfo *narinfo = &candidate->chosen->narinfo;
        const struct narinfo_delta *delta = cache_choose_delta(substituter->store, narinfo, false);
        plan->download_size += delta ? delta->size : narinfo->file_size;
        plan->nar_size += narinfo->info.nar_size;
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

    CLEANUP(importer_free) struct importer importer = {&substituter->candidates, .store = store};
    for (;;) {
        AUTO_STRINGS offered = {0}, imported = {0};
        if (!explore(substituter, &wanted, true, &offered, error))
            return false;
        if (offered.count == 0)
            break;
        AUTO_FREE struct closure_order order = closure_walk_order(&substituter->walk, &offered);
        if (!import_all(&importer, &order, &options, &imported, error))
            return false;
        AUTO_STRINGS before = TAKE(wanted);
        VECTOR_EACH (path, &before) {
            if (!strings_set_has(&imported, *path))
                strings_add(&wanted, *path);
        }
    }
    strings_add_all(failed, &wanted);
    strings_make_set(failed);
    return true;
}

char *substituter_explain(struct substituter *substituter, const char *path)
{
    if (!closure_walk_has_explored(&substituter->walk, path))
        return NULL;
    AUTO_STRINGS root = {0}, lines = {0};
    strings_add(&root, path);
    AUTO_FREE struct closure_order order = closure_walk_order(&substituter->walk, &root);
    VECTOR_EACH (node, &order) {
        const struct candidate *candidate = (*node)->candidate;
        if (candidate->chosen)
            continue;
        if (!text_equal(candidate->path, path))
            strings_add_owned(&lines, text_format("  it needs '%s', of which:", candidate->path));
        candidates_explain(&substituter->candidates, candidate, &lines);
        return strings_join(&lines, "\n");
    }
    return text_copy("  by what the cache says, its references form a cycle");
}
