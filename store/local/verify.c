#include "store/local/verify.h"

#include <errno.h>

#include "store/format/nar.h"
#include "store/local/transaction.h"
#include "store/util/file.h"
#include "store/util/interrupt.h"
#include "store/util/paired_hasher.h"

static bool check_presence(struct store *store, const char *path, struct error *reason)
{
    if (file_exists(store->at_store, store_path_base_name(path)))
        return true;
    return errno == ENOENT ? error_set(reason, "it is missing")
                           : error_system(reason, "it cannot be read");
}

/* Alone, a path is read on one thread and hashed on another. */
static bool hash_contents(struct store *store, const struct path_info *info, bool alone,
                          struct hash *hash, struct error *reason)
{
    const char *name = store_path_base_name(info->path);
    if (alone)
        return nar_hash(store->at_store, name, NULL, HASH_SHA256, hash, NULL, reason);
    AUTO_PAIRED_HASHER paired = paired_hasher_start(info->nar_size);
    bool read = nar_write(store->at_store, name, NULL, &paired.sink, reason);
    *hash = hasher_finish(&paired.hasher);
    return read;
}

static bool check_contents(struct store *store, const struct path_info *info, bool alone,
                           struct error *reason)
{
    struct hash actual;
    if (!check_presence(store, info->path, reason) ||
        !hash_contents(store, info, alone, &actual, reason))
        return false;
    return hash_equal(&actual, &info->nar_hash) ||
           error_set(reason, "it was modified\n  recorded: %s\n    actual: %s",
                     hash_text(&info->nar_hash, HASH_SRI).text, hash_text(&actual, HASH_SRI).text);
}

bool store_contents_match(struct store *store, const struct path_info *info, struct error *reason)
{
    return check_contents(store, info, true, reason);
}

struct run {
    struct store *store;
    const struct strings *paths;
    struct verification *verification;
    pthread_mutex_t mutex;
};

static void note_fault(struct run *run, struct strings *list, const char *path, const char *verdict,
                       const struct error *reason)
{
    WITH_MUTEX(&run->mutex);
    strings_add(list, path);
    report(run->store->reporter, REPORT_WARNING, "'%s' is %s: %s", path, verdict, reason->message);
}

static bool verify_path(void *context, size_t index, struct error *error)
{
    struct run *run = context;
    struct verification *verification = run->verification;
    const char *path = run->paths->items[index];
    AUTO_PATH_INFO info = {0};
    if (!store_query(run->store, path, &info, NULL, error))
        return false;
    struct activity *activity = activity_start(run->store->reporter, ACTIVITY_CHECK, path);
    AUTO_ERROR reason = {0};
    bool alone = run->paths->count < thread_processor_count();
    bool intact = verification->contents ? check_contents(run->store, &info, alone, &reason)
                                         : check_presence(run->store, path, &reason);
    if (!intact && !interrupt_check(error)) {
        activity_finish(activity, false);
        return false;
    }
    if (!intact)
        note_fault(run, &verification->damaged, path, "damaged", &reason);
    if (verification->trusts && !verification->trusts(verification->context, &info, &reason))
        note_fault(run, &verification->untrusted, path, "not trusted", &reason);
    activity_finish(activity, !reason.message);
    return true;
}

bool store_verify(struct store *store, const struct strings *paths,
                  struct verification *verification, struct error *error)
{
    struct run run = {store, paths, verification, PTHREAD_MUTEX_INITIALIZER};
    report_expect(store->reporter, ACTIVITY_CHECK, (int64_t)paths->count);
    unsigned width = thread_processor_count() * (paired_hashing_is_available() ? 2 : 1);
    if (!parallel_each(paths->count, width, verify_path, &run, error))
        return false;
    strings_make_set(&verification->damaged);
    strings_make_set(&verification->untrusted);
    return true;
}

void verification_free(struct verification *verification)
{
    strings_free(&verification->damaged);
    strings_free(&verification->untrusted);
}

bool store_check_database(struct store *store, struct error *error)
{
    AUTO_TRANSACTION transaction = {0};
    return transaction_read(store, &transaction, error) &&
           database_check(transaction.database, error);
}
