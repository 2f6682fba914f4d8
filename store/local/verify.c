#include "store/local/verify.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/param.h>

#include "store/format/nar.h"
#include "store/format/nar_stream.h"
#include "store/local/transaction.h"
#include "store/util/file.h"
#include "store/util/hash_pair.h"
#include "store/util/interrupt.h"

enum { WORTH_PAIRING = 256 << 10 };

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
    struct hasher hasher = hasher_start(HASH_SHA256);
    bool read = nar_write(store->at_store, name, NULL, &hasher.sink, reason);
    *hash = hasher_finish(&hasher);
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
    pthread_mutex_t mutex;   /* guards the results */
    bool pairs;              /* whether a thread hashes two large paths at once */
    atomic_size_t taken;     /* of the paths */
    atomic_size_t unstarted; /* threads, for each of which a path is left */
};

/* A path that is being checked. `{0}` is none. */
struct check {
    struct path_info info;
    struct activity *activity;
    struct nar_stream stream;
};

static void check_free(struct check *check)
{
    if (check->info.path)
        activity_finish(check->activity, false);
    path_info_free(&check->info);
    nar_stream_free(&check->stream);
}

static void note_fault(struct run *run, struct strings *list, const char *path, const char *verdict,
                       const struct error *reason)
{
    WITH_MUTEX(&run->mutex);
    strings_add(list, path);
    report(run->store->reporter, REPORT_WARNING, "'%s' is %s: %s", path, verdict, reason->message);
}

/* Unless its stream has shown that the path is intact, this reads it, and so finds the reason. */
static bool conclude(struct run *run, struct check *check, bool intact, struct error *error)
{
    struct verification *verification = run->verification;
    AUTO_PATH_INFO info = TAKE(check->info);
    AUTO_ERROR reason = {0};
    bool alone = run->paths->count < thread_processor_count();
    nar_stream_free(&check->stream);
    intact = intact || (verification->contents ? check_contents(run->store, &info, alone, &reason)
                                               : check_presence(run->store, info.path, &reason));
    if (!intact && !interrupt_check(error)) {
        activity_finish(check->activity, false);
        return false;
    }
    if (!intact)
        note_fault(run, &verification->damaged, info.path, "damaged", &reason);
    if (verification->trusts && !verification->trusts(verification->context, &info, &reason))
        note_fault(run, &verification->untrusted, info.path, "not trusted", &reason);
    activity_finish(check->activity, !reason.message);
    return true;
}

/* Checks paths until one is worth a stream, or only `spared` are left. */
static bool take_path(struct run *run, struct check *check, size_t spared, struct error *error)
{
    for (size_t index; !check->info.path && run->taken + spared < run->paths->count &&
                       (index = run->taken++) < run->paths->count;) {
        const char *path = run->paths->items[index];
        if (!interrupt_check(error) || !store_query(run->store, path, &check->info, NULL, error))
            return false;
        check->activity = activity_start(run->store->reporter, ACTIVITY_CHECK, path);
        if (run->pairs && check->info.nar_size >= WORTH_PAIRING) {
            AUTO_FREE char *tree = store_physical_path(run->store, path);
            nar_stream_start(&check->stream, tree);
        } else if (!conclude(run, check, false, error)) {
            return false;
        }
    }
    return true;
}

static bool verify_paths(void *context, size_t thread, struct error *error)
{
    (void)thread;
    struct run *run = context;
    CLEANUP(check_free) struct check first = {0};
    CLEANUP(check_free) struct check second = {0};
    run->unstarted--;
    while (take_path(run, &first, 0, error) && take_path(run, &second, run->unstarted, error) &&
           interrupt_check(error)) {
        if (!first.info.path && !second.info.path)
            return true;
        nar_streams_advance((struct nar_stream *[]){&first.stream, &second.stream});
        for (size_t i = 0; i < 2; i++) {
            struct check *check = i ? &second : &first;
            if (check->info.path && nar_stream_has_ended(&check->stream) &&
                !conclude(run, check, nar_stream_matches(&check->stream, &check->info.nar_hash),
                          error))
                return false;
        }
    }
    return false;
}

bool store_verify(struct store *store, const struct strings *paths,
                  struct verification *verification, struct error *error)
{
    unsigned width = thread_processor_count();
    struct run run = {store,
                      paths,
                      verification,
                      PTHREAD_MUTEX_INITIALIZER,
                      .pairs =
                          verification->contents && paths->count > width && hash_pairs_are_faster(),
                      .unstarted = MIN(width, paths->count)};
    report_expect(store->reporter, ACTIVITY_CHECK, (int64_t)paths->count);
    if (!parallel_each(run.unstarted, width, verify_paths, &run, error))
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
