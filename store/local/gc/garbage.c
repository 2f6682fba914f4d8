#include "store/local/gc/garbage.h"

#include <errno.h>

#include "store/local/invalid_paths.h"
#include "store/local/range_lock.h"
#include "store/local/record.h"
#include "store/local/session.h"
#include "store/local/verify.h"
#include "store/util/file.h"

/* The first batch is small, so that it fits in the space that the reserve gives back. */
enum { FIRST_BATCH = 16, LARGEST_BATCH = 2048 };

bool store_pause_collector(struct store *store, struct path_lock *lock, struct error *error)
{
    AUTO_RANGE_LOCKS file = -1;
    if (!store_prepare(store, error) ||
        !range_lock_hold(store, LOCK_COLLECTOR, LOCK_SHARED, "the collector", &file, error))
        return false;
    *lock = (struct path_lock){true, file_take(&file)};
    return true;
}

/* A damaged index could make a living path look dead, so the database is checked first. */
bool garbage_begin(struct store *store, struct garbage *garbage, struct error *error)
{
    *garbage = (struct garbage){.liveness.store = store, .lock = -1};
    store_spend_reserve(store);
    if (!store_prepare(store, error) || !store_hold_collector(store, &garbage->lock, error))
        return false;
    store_spend_reserve(store); /* again, if the last holder has restored it */
    return store_check_database(store, error) && liveness_update(&garbage->liveness, false, error);
}

bool store_hold_collector(struct store *store, int *lock, struct error *error)
{
    return range_lock_hold(store, LOCK_COLLECTOR, LOCK_EXCLUSIVE,
                           "another 'kiln store' command to finish", lock, error);
}

struct deletion_batch {
    const struct garbage_path *candidates;
    size_t count;
    struct strings deleted;
    uint64_t bytes;
    bool committed; /* their records are gone */
    struct staging trash;
};

static void batch_free(struct deletion_batch *batch)
{
    strings_free(&batch->deleted);
    staging_free(&batch->trash);
}

static bool is_satisfied(const struct collection *collection, uint64_t more_bytes)
{
    return collection->byte_limit && collection->bytes + more_bytes >= collection->byte_limit;
}

static bool delete_records(struct garbage *garbage, const struct collection *collection,
                           struct deletion_batch *batch, struct error *error)
{
    AUTO_TRANSACTION transaction = {0};
    if (!collection->dry_run && !transaction_write(garbage->liveness.store, &transaction, error))
        return false;
    for (size_t i = 0; i < batch->count && !is_satisfied(collection, batch->bytes); i++) {
        const struct garbage_path *candidate = &batch->candidates[i];
        bool deleted = !liveness_has(&garbage->liveness, candidate->path);
        if (deleted && !collection->dry_run &&
            !record_delete(&transaction, candidate->id, &deleted, error))
            return false;
        if (deleted) {
            strings_add(&batch->deleted, candidate->path);
            batch->bytes += candidate->size;
        }
    }
    batch->committed = !collection->dry_run && transaction_commit(&transaction, error);
    return collection->dry_run || batch->committed;
}

/* With the gate closed, nobody can come to need a path between our look at the roots and the moment
 * when its files are out of the way. */
static bool take_out(struct garbage *garbage, const struct collection *collection,
                     struct deletion_batch *batch, struct error *error)
{
    struct store *store = garbage->liveness.store;
    AUTO_RANGE_LOCKS gate = -1;
    if (!sessions_close_gate(store, &gate, error) ||
        !liveness_update(&garbage->liveness, false, error) ||
        !delete_records(garbage, collection, batch, error) || !transactions_sync(store, error))
        return false;
    VECTOR_EACH (path, &batch->deleted)
        if (!invalid_paths_evict(store, *path, &batch->trash, error))
            return false;
    return true;
}

static bool remove_from_trash(void *context, size_t index, struct error *error)
{
    const struct deletion_batch *batch = context;
    return tree_remove(batch->trash.descriptor, store_path_base_name(batch->deleted.items[index]),
                       error);
}

static bool delete_batch(struct garbage *garbage, const struct collection *collection,
                         struct deletion_batch *batch, struct error *error)
{
    struct store *store = garbage->liveness.store;
    AUTO_STRINGS paths = {0};
    for (size_t i = 0; i < batch->count; i++)
        strings_add(&paths, batch->candidates[i].path);
    /* On a full disk we do without these two. */
    AUTO_ERROR ignored = {0};
    session_note_deletions(store, &paths, &ignored);
    staging_create(store, &batch->trash, &ignored);
    if (take_out(garbage, collection, batch, error))
        return !batch->trash.path || parallel_each(batch->deleted.count, thread_processor_count(),
                                                   remove_from_trash, batch, error);
    store->session.left_invalid_paths = true;
    return false;
}

/* Deleting small paths can take more room in the database's log than it frees. Clears the error if
 * that may have been the trouble. */
static bool make_room(struct store *store, struct error *error)
{
    if (error->system_code != ENOSPC && error->system_code != EDQUOT)
        return false;
    error_clear(error);
    WITH_MUTEX(&store->database_mutex);
    database_fold_log(&store->database);
    return true;
}

bool garbage_delete(struct garbage *garbage, struct collection *collection, struct error *error)
{
    size_t size = FIRST_BATCH;
    for (size_t done = 0; done < garbage->candidates.count && !is_satisfied(collection, 0);) {
        size_t left = garbage->candidates.count - done;
        CLEANUP(batch_free)
        struct deletion_batch batch = {garbage->candidates.items + done,
                                       .count = left < size ? left : size};
        if (!(collection->dry_run ? delete_records : delete_batch)(garbage, collection, &batch,
                                                                   error)) {
            if (batch.committed || size == 1 || !make_room(garbage->liveness.store, error))
                return false;
            size /= 2;
            continue;
        }
        strings_add_all(&collection->deleted, &batch.deleted);
        collection->bytes += batch.bytes;
        done += batch.count;
        size = size < LARGEST_BATCH ? 2 * size : size;
    }
    return true;
}

void garbage_free(struct garbage *garbage)
{
    struct store *store = garbage->liveness.store;
    if (!store)
        return;
    VECTOR_EACH (candidate, &garbage->candidates)
        free(candidate->path);
    free(garbage->candidates.items);
    liveness_free(&garbage->liveness);
    range_locks_close(&garbage->lock);
}
