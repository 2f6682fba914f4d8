/* Building a new database from the record log and the files themselves. */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "store/local/durable.h"
#include "store/local/range_lock.h"
#include "store/local/record.h"
#include "store/local/record_log.h"
#include "store/local/session.h"
#include "store/local/verify.h"
#include "store/util/file.h"
#include "store/util/interrupt.h"
#include "store/util/text.h"

#define REBUILT STATE_DATABASE ".new"
#define DAMAGED STATE_DATABASE ".damaged"

struct survey {
    struct store *store;
    struct path_infos infos;
    bool *intact; /* for each of them */
};

static void survey_free(struct survey *survey)
{
    path_infos_free(&survey->infos);
    free(survey->intact);
}

static bool survey_path(void *context, size_t index, struct error *error)
{
    struct survey *survey = context;
    const struct path_info *info = &survey->infos.items[index];
    AUTO_ERROR reason = {0};
    if (!file_exists(survey->store->at_store, store_path_base_name(info->path)))
        return true; /* it was deleted */
    survey->intact[index] = store_contents_match(survey->store, info, &reason);
    if (!interrupt_check(error))
        return false;
    if (!survey->intact[index])
        report(survey->store->reporter, REPORT_WARNING, "dropping '%s': %s", info->path,
               reason.message);
    return true;
}

static bool register_intact(const struct survey *survey, struct error *error)
{
    AUTO_TRANSACTION transaction = {0};
    AUTO_MAP registered = {0};
    if (!transaction_write(survey->store, &transaction, error))
        return false;
    for (size_t i = 0; i < survey->infos.count; i++) {
        const struct path_info *info = &survey->infos.items[i];
        const char *lost = NULL;
        VECTOR_EACH (reference, &info->references)
            if (!text_equal(*reference, info->path) && !map_has(&registered, *reference))
                lost = *reference;
        if (survey->intact[i] && lost)
            report(survey->store->reporter, REPORT_WARNING,
                   "dropping '%s': it refers to '%s', which is lost", info->path, lost);
        if (!survey->intact[i] || lost)
            continue;
        if (!record_write(&transaction, 0, info, error))
            return false;
        map_add(&registered, info->path);
        buffer_truncate(&transaction.log_lines, 0);
    }
    return transaction_commit(&transaction, error);
}

/* A journal must never meet a database that is not its own. */
static bool remove_journals(struct store *store, const char *database, struct error *error)
{
    static const char *const suffixes[] = {"-wal", "-shm", "-journal"};
    for (size_t i = 0; i < ARRAY_LENGTH(suffixes); i++) {
        AUTO_FREE char *name = text_format("%s%s", database, suffixes[i]);
        if (!tree_remove(store->at_state, name, error))
            return false;
    }
    return true;
}

static bool rename_state(struct store *store, const char *from, const char *to, struct error *error)
{
    return ((renameat(store->at_state, from, store->at_state, to) == 0 || errno == ENOENT) &&
            fsync(store->at_state) == 0) ||
           error_system(error, "cannot rename '%s' in '%s'", from, store->state_directory);
}

/* Until the last rename the store counts as damaged, so after a kill this simply runs again. */
static bool rebuild(struct store *store, struct error *error)
{
    CLEANUP(survey_free) struct survey survey = {.store = store};
    if (!file_exists(store->at_state, STATE_RECORD_LOG))
        report(store->reporter, REPORT_WARNING,
               "the ledger is lost too, so nothing vouches for the store's files: they will be "
               "fetched or built again, and 'kiln store gc' deletes them");
    else if (!record_log_read(store, &survey.infos, error))
        return false;
    path_infos_sort(&survey.infos);
    survey.intact = memory_zeroed(survey.infos.count + 1, sizeof *survey.intact);
    if (!parallel_each(survey.infos.count, thread_processor_count(), survey_path, &survey, error) ||
        !durable_sync(store, NULL, UINT64_MAX, error) ||
        !tree_remove(store->at_state, REBUILT, error) || !remove_journals(store, REBUILT, error) ||
        !store_open_database(store, REBUILT, NULL, error))
        return false;
    store->prepared = true;
    /* The checkpoint puts everything in the one file, or says why it cannot. */
    bool written = register_intact(&survey, error) &&
                   database_run(&store->database, "PRAGMA wal_checkpoint(TRUNCATE)", error);
    store->prepared = false;
    database_close(&store->database);
    return written && rename_state(store, STATE_DATABASE, DAMAGED, error) &&
           remove_journals(store, STATE_DATABASE, error) &&
           rename_state(store, REBUILT, STATE_DATABASE, error);
}

bool store_recover(struct store *store, bool adopt, bool *rebuilt, struct error *error)
{
    store->adopts = adopt;
    *rebuilt = false;
    if (store_check_database(store, error))
        return record_log_rewrite(store, error);
    if (!database_error_is_damage(error))
        return false;
    report(store->reporter, REPORT_WARNING, "%s", error->message);
    error_clear(error);
    session_end(store);
    store->prepared = false;
    {
        AUTO_RANGE_LOCKS alone = -1;
        if (!store_prepare_directories(store, error) ||
            !range_lock_hold(store, LOCK_USERS, LOCK_EXCLUSIVE,
                             "other kiln processes to leave the store", &alone, error) ||
            !rebuild(store, error))
            return false;
    }
    *rebuilt = true;
    return record_log_rewrite(store, error);
}
