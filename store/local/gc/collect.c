#include "store/local/gc/collect.h"

#include <time.h>

#include "store/local/gc/garbage.h"
#include "store/local/invalid_paths.h"
#include "store/local/range_lock.h"
#include "store/local/record.h"
#include "store/local/record_log.h"
#include "store/local/session.h"
#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"

static bool find_candidates(struct garbage *garbage, uint64_t minimum_age, struct error *error)
{
    AUTO_TRANSACTION transaction = {0};
    if (!transaction_read(garbage->liveness.store, &transaction, error))
        return false;
    struct query query =
        query_start(transaction.database,
                    "SELECT id, name, nar_size, registration_time FROM paths ORDER BY id DESC");
    int64_t now = time(NULL);
    bool sound = true;
    struct store_path path;
    while (query_next(&query) &&
           (sound = record_path(&transaction, query_slice(&query, 1), &path, error))) {
        int64_t id = query_integer(&query, 0);
        int64_t age = now - query_integer(&query, 3);
        if (minimum_age && (age < 0 || (uint64_t)age < minimum_age))
            liveness_assume(&garbage->liveness, path.text, "its age");
        if (!liveness_has(&garbage->liveness, path.text))
            VECTOR_PUSH(&garbage->candidates,
                        (struct garbage_path){id, id, (uint64_t)query_integer(&query, 2),
                                              text_copy(path.text)});
    }
    return query_finish(&query, error) && sound;
}

static int newest_first(const void *a, const void *b)
{
    int64_t first = ((const struct garbage_path *)a)->id;
    int64_t second = ((const struct garbage_path *)b)->id;
    return (first < second) - (first > second);
}

static int least_used_first(const void *a, const void *b)
{
    int64_t first = ((const struct garbage_path *)a)->last_use;
    int64_t second = ((const struct garbage_path *)b)->last_use;
    return first == second ? newest_first(a, b) : first < second ? -1 : 1;
}

static struct garbage_path *find_candidate(struct garbage *garbage, int64_t id)
{
    return bsearch(&(struct garbage_path){.id = id}, garbage->candidates.items,
                   garbage->candidates.count, sizeof(struct garbage_path), newest_first);
}

/* A path counts as used when the latest path that needs it was registered. So an old library goes
 * right after its last user, and referrers still come first. */
static bool order_by_use(struct garbage *garbage, struct error *error)
{
    AUTO_TRANSACTION transaction = {0};
    if (garbage->candidates.count == 0)
        return true;
    if (!transaction_read(garbage->liveness.store, &transaction, error))
        return false;
    struct query query = query_start(
        transaction.database, "SELECT referrer, reference FROM edges ORDER BY referrer DESC");
    while (query_next(&query)) {
        const struct garbage_path *referrer = find_candidate(garbage, query_integer(&query, 0));
        struct garbage_path *reference = find_candidate(garbage, query_integer(&query, 1));
        if (referrer && reference && reference->last_use < referrer->last_use)
            reference->last_use = referrer->last_use;
    }
    qsort(garbage->candidates.items, garbage->candidates.count, sizeof(struct garbage_path),
          least_used_first);
    return query_finish(&query, error);
}

/* Appends the paths that have a file "BASE-NAME" + `suffix` in a directory. */
static bool list_paths(const char *directory, const char *suffix, struct strings *paths,
                       struct error *error)
{
    AUTO_STRINGS names = {0};
    if (file_exists(AT_FDCWD, directory) && !directory_list(AT_FDCWD, directory, &names, error))
        return false;
    VECTOR_EACH (name, &names) {
        struct slice base_name = slice_of(*name);
        struct store_path path;
        AUTO_ERROR ignored = {0};
        if (slice_skip_suffix(&base_name, suffix) &&
            store_path_from_base_name(base_name, &path, &ignored))
            strings_add(paths, path.text);
    }
    return true;
}

static bool remove_logs(struct store *store, struct error *error)
{
    AUTO_FREE char *logs = path_join(store->state_directory, STORE_LOGS);
    AUTO_STRINGS derivations = {0};
    AUTO_STRINGS gone = {0};
    if (!list_paths(logs, STORE_LOG_SUFFIX, &derivations, error) ||
        !store_select_invalid(store, &derivations, &gone, error))
        return false;
    VECTOR_EACH (path, &gone) {
        AUTO_FREE char *log =
            text_format("%s/%s" STORE_LOG_SUFFIX, logs, store_path_base_name(*path));
        if (!tree_remove(AT_FDCWD, log, error))
            return false;
    }
    return true;
}

/* The folder itself stays, since a build may be about to move something there. */
static bool remove_kept(struct store *store, struct error *error)
{
    AUTO_STRINGS names = {0};
    if (file_exists(store->at_state, STORE_KEPT) &&
        !directory_list(store->at_state, STORE_KEPT, &names, error))
        return false;
    VECTOR_EACH (name, &names) {
        AUTO_FREE char *kept = path_join(STORE_KEPT, *name);
        if (!tree_remove(store->at_state, kept, error))
            return false;
    }
    return true;
}

static bool prune_links(struct garbage *garbage, struct error *error)
{
    AUTO_RANGE_LOCKS gate = -1;
    return sessions_close_gate(garbage->liveness.store, &gate, error) &&
           liveness_update(&garbage->liveness, true, error);
}

static bool tidy(struct garbage *garbage, struct collection *collection, struct error *error)
{
    struct store *store = garbage->liveness.store;
    AUTO_STRINGS present = {0};
    bool everything = !collection->byte_limit && !collection->minimum_age;
    if (!prune_links(garbage, error) || !sessions_sweep_staging(store, error) ||
        !list_paths(store->directory, "", &present, error) ||
        !invalid_paths_remove(store, &present, &collection->deleted, error) ||
        !remove_logs(store, error) || (everything && !remove_kept(store, error)))
        return false;
    /* The old record log still serves if there is no room for a shorter one. */
    AUTO_ERROR failure = {0};
    if (collection->deleted.count > 0 && !record_log_rewrite(store, &failure))
        report_error(store->reporter, REPORT_DETAIL, &failure);
    return true;
}

bool store_collect(struct store *store, struct collection *collection, struct error *error)
{
    AUTO_GARBAGE garbage = {0};
    return garbage_begin(store, &garbage, error) &&
           find_candidates(&garbage, collection->minimum_age, error) &&
           (!collection->minimum_age || liveness_update(&garbage.liveness, false, error)) &&
           (!collection->byte_limit || order_by_use(&garbage, error)) &&
           garbage_delete(&garbage, collection, error) &&
           (collection->dry_run || tidy(&garbage, collection, error));
}

/* Deleting the paths that a user names. */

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
