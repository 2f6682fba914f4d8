/* Questions about valid paths. */
#include "store/local/record.h"
#include "store/util/file.h"

bool store_is_valid(struct store *store, const char *path, bool *valid, struct error *error)
{
    AUTO_TRANSACTION transaction = {0};
    int64_t id = 0;
    if (!transaction_read(store, &transaction, error) ||
        !record_find(&transaction, path, &id, error))
        return false;
    *valid = id != 0;
    return true;
}

bool store_select_invalid(struct store *store, const struct strings *paths, struct strings *invalid,
                          struct error *error)
{
    AUTO_TRANSACTION transaction = {0};
    if (!transaction_read(store, &transaction, error))
        return false;
    VECTOR_EACH (path, paths) {
        int64_t id = 0;
        if (!record_find(&transaction, *path, &id, error))
            return false;
        if (!id)
            strings_add(invalid, *path);
    }
    return true;
}

bool store_has_files(const struct store *store, const struct strings *paths)
{
    VECTOR_EACH (path, paths)
        if (!file_exists(store->at_store, store_path_base_name(*path)))
            return false;
    return true;
}

bool store_query(struct store *store, const char *path, struct path_info *info, bool *found,
                 struct error *error)
{
    AUTO_TRANSACTION transaction = {0};
    int64_t id = 0;
    if (!transaction_read(store, &transaction, error) ||
        !(found ? record_find : record_require)(&transaction, path, &id, error))
        return false;
    if (found)
        *found = id != 0;
    return !id || record_read(&transaction, id, info, error);
}

/* Breadth first: the map is also the queue. `infos` may be NULL. */
static bool walk_closure(struct store *store, const struct strings *paths, struct map *seen,
                         struct path_infos *infos, struct error *error)
{
    AUTO_TRANSACTION transaction = {0};
    if (!transaction_read(store, &transaction, error))
        return false;
    VECTOR_EACH (path, paths)
        map_add(seen, *path);
    for (size_t next = 0; next < seen->count; next++) {
        AUTO_PATH_INFO info = {0};
        int64_t id = 0;
        if (!record_require(&transaction, seen->items[next].key, &id, error) ||
            !(infos ? record_read(&transaction, id, &info, error)
                    : record_read_references(&transaction, id, &info.references, error)))
            return false;
        VECTOR_EACH (reference, &info.references)
            map_add(seen, *reference);
        if (infos)
            VECTOR_PUSH(infos, TAKE(info));
    }
    return true;
}

bool store_closure(struct store *store, const struct strings *paths, struct strings *closure,
                   struct error *error)
{
    AUTO_MAP seen = {0};
    if (!walk_closure(store, paths, &seen, NULL, error))
        return false;
    VECTOR_EACH (entry, &seen)
        strings_add(closure, entry->key);
    strings_make_set(closure);
    return true;
}

bool store_query_closure(struct store *store, const struct strings *paths, struct path_infos *infos,
                         struct error *error)
{
    AUTO_MAP seen = {0};
    if (!walk_closure(store, paths, &seen, infos, error))
        return false;
    path_infos_sort(infos);
    return true;
}

bool store_list(struct store *store, struct strings *paths, struct error *error)
{
    AUTO_TRANSACTION transaction = {0};
    if (!transaction_read(store, &transaction, error))
        return false;
    struct query query = query_start(transaction.database, "SELECT name FROM paths");
    if (!record_collect_paths(&transaction, &query, paths, error))
        return false;
    strings_make_set(paths);
    return true;
}

struct numbered {
    int64_t id;
    char *path;
};

static int compare_ids(const void *a, const void *b)
{
    int64_t first = ((const struct numbered *)a)->id;
    int64_t second = ((const struct numbered *)b)->id;
    return (first > second) - (first < second);
}

bool store_sort_by_age(struct store *store, struct strings *paths, struct error *error)
{
    AUTO_TRANSACTION transaction = {0};
    AUTO_FREE struct numbered *numbered = memory_zeroed(paths->count + 1, sizeof *numbered);
    if (!transaction_read(store, &transaction, error))
        return false;
    for (size_t i = 0; i < paths->count; i++) {
        numbered[i].path = paths->items[i];
        if (!record_require(&transaction, paths->items[i], &numbered[i].id, error))
            return false;
    }
    qsort(numbered, paths->count, sizeof *numbered, compare_ids);
    for (size_t i = 0; i < paths->count; i++)
        paths->items[i] = numbered[i].path;
    return true;
}

bool store_earlier_builds(struct store *store, const char *name, struct strings *derivations,
                          struct error *error)
{
    AUTO_TRANSACTION transaction = {0};
    if (!transaction_read(store, &transaction, error))
        return false;
    struct query query =
        query_start(transaction.database, "SELECT deriver FROM paths WHERE package = ?"
                                          " GROUP BY deriver"
                                          " ORDER BY max(registration_time) DESC, max(id) DESC");
    query_bind_slice(&query, store_name_without_version(name));
    return record_collect_paths(&transaction, &query, derivations, error);
}
