/* Deleting the paths that a user names. */
#include "store/local/gc/garbage.h"
#include "store/local/record.h"
#include "store/util/text.h"

static bool refuse_living(const struct garbage *garbage, const char *path, struct error *error)
{
    AUTO_BUFFER chain = {0};
    liveness_explain(&garbage->liveness, path, &chain);
    error_set(error, "cannot delete '%s', which is still needed:%s", path, buffer_text(&chain));
    return error_hint(error, "remove that link, or wait for that process to end");
}

static bool read_referrers(struct transaction *transaction, const char *path,
                           struct strings *referrers, struct error *error)
{
    int64_t id = 0;
    if (!record_require(transaction, path, &id, error))
        return false;
    struct query query =
        query_start(transaction->database,
                    "SELECT name FROM edges JOIN paths ON id = referrer WHERE reference = ?");
    query_bind_integer(&query, id);
    return record_collect_paths(transaction, &query, referrers, error);
}

/* Checks each doomed path, those that it adds on the way included. */
static bool check_doomed(struct garbage *garbage, struct map *doomed, bool with_referrers,
                         struct error *error)
{
    AUTO_TRANSACTION transaction = {0};
    if (!transaction_read(garbage->liveness.store, &transaction, error))
        return false;
    for (size_t next = 0; next < doomed->count; next++) {
        const char *path = doomed->items[next].key;
        AUTO_STRINGS referrers = {0};
        if (!read_referrers(&transaction, path, &referrers, error))
            return false;
        if (liveness_has(&garbage->liveness, path))
            return refuse_living(garbage, path, error);
        VECTOR_EACH (referrer, &referrers) {
            if (!map_add(doomed, *referrer) || with_referrers)
                continue;
            error_set(error, "cannot delete '%s', since '%s' refers to it", path, *referrer);
            return error_hint(error, "no root holds either; --with-referrers deletes both");
        }
    }
    return true;
}

/* Goes through the closure, referrers first. A path in it that was not named is a candidate if it
 * is dead and all of its referrers are candidates. */
static bool choose_candidates(struct garbage *garbage, struct map *doomed, bool with_references,
                              struct error *error)
{
    struct store *store = garbage->liveness.store;
    AUTO_STRINGS paths = {0};
    AUTO_PATH_INFOS closure = {0};
    AUTO_TRANSACTION transaction = {0};
    VECTOR_EACH (entry, doomed)
        strings_add(&paths, entry->key);
    if (!store_query_closure(store, &paths, &closure, error) ||
        !transaction_read(store, &transaction, error))
        return false;
    for (size_t i = closure.count; i-- > 0;) {
        const struct path_info *info = &closure.items[i];
        AUTO_STRINGS referrers = {0};
        int64_t id = 0;
        if (!record_require(&transaction, info->path, &id, error) ||
            (with_references && !read_referrers(&transaction, info->path, &referrers, error)))
            return false;
        bool unneeded = with_references && !liveness_has(&garbage->liveness, info->path);
        VECTOR_EACH (referrer, &referrers)
            unneeded &= text_equal(*referrer, info->path) || map_has(doomed, *referrer);
        if (unneeded)
            map_add(doomed, info->path);
        if (map_has(doomed, info->path))
            VECTOR_PUSH(&garbage->candidates,
                        (struct garbage_path){id, id, info->nar_size, text_copy(info->path)});
    }
    return true;
}

bool store_delete(struct store *store, const struct strings *paths, struct deletion deletion,
                  struct collection *collection, struct error *error)
{
    AUTO_GARBAGE garbage = {0};
    AUTO_MAP doomed = {0};
    VECTOR_EACH (path, paths)
        map_add(&doomed, *path);
    if (!garbage_begin(store, &garbage, error) ||
        !check_doomed(&garbage, &doomed, deletion.with_referrers, error) ||
        !choose_candidates(&garbage, &doomed, deletion.with_references, error) ||
        !garbage_delete(&garbage, collection, error))
        return false;
    strings_make_set(&collection->deleted);
    VECTOR_EACH (path, paths)
        if (!strings_set_has(&collection->deleted, *path))
            return error_set(error, "'%s' was not deleted: it has just come into use", *path);
    return true;
}
