/* Opening and creating a store. */
#include <errno.h>
#include <unistd.h>

#include "store/local/range_lock.h"
#include "store/local/session.h"
#include "store/util/file.h"
#include "store/util/file_system.h"
#include "store/util/path.h"
#include "store/util/text.h"

static bool parse_journal(const char *name, enum journal *journal, struct error *error)
{
    if (!name || strcasecmp(name, "auto") == 0)
        *journal = JOURNAL_AS_FOUND;
    else if (strcasecmp(name, "wal") == 0)
        *journal = JOURNAL_WAL;
    else if (strcasecmp(name, "rollback") == 0)
        *journal = JOURNAL_ROLLBACK;
    else
        return error_set(error, "'store-journal' is 'auto', 'wal' or 'rollback', not '%s'", name);
    return true;
}

/* No shell has expanded a "~" that comes from the configuration file. */
static bool find_root(const char *setting, char **root, struct error *error)
{
    AUTO_FREE char *chosen = NULL;
    AUTO_FREE char *home = NULL;
    if (!setting || !setting[0]) {
        if (!path_user_directory(USER_DATA, &chosen, error))
            return false;
    } else if (text_starts_with(setting, "~/")) {
        if (!path_home(&home, error))
            return false;
        chosen = text_format("%s%s", home, setting + 1);
    } else if (strstr(setting, "://")) {
        error_set(error, "the store must be a directory, not a URL");
        return error_hint(error, "name a binary cache with --substituters, or use 'kiln copy'");
    } else if (text_starts_with(setting, "local?") || text_equal(setting, "local") ||
               text_equal(setting, "auto") || text_equal(setting, "daemon")) {
        error_set(error, "the store must be a directory, and '%s' is one of Nix's kinds of store",
                  setting);
        return error_hint(error, "give the directory alone; one with that very name is './%s'",
                          setting);
    }
    return path_absolute(chosen ? chosen : setting, root, error);
}

bool store_open(const struct store_settings *settings, struct reporter *reporter,
                struct store **store, struct error *error)
{
    enum journal journal = JOURNAL_AS_FOUND;
    char *root = NULL;
    if (!parse_journal(settings->journal, &journal, error) ||
        !find_root(settings->root, &root, error))
        return false;
    const char *prefix = text_equal(root, "/") ? "" : root;
    *store = NEW(struct store);
    **store = (struct store){
        .root = root,
        .directory = text_format("%s" STORE_DIRECTORY, prefix),
        .state_directory = text_format("%s/nix/var/kiln", prefix),
        .journal = journal,
        .durable = !settings->skip_sync,
        .reporter = reporter,
        .prepare_mutex = PTHREAD_MUTEX_INITIALIZER,
        .at_store = -1,
        .at_state = -1,
        .locks = -1,
        .writer_mutex = PTHREAD_MUTEX_INITIALIZER,
        .database_mutex = PTHREAD_MUTEX_INITIALIZER,
        .session = {.mutex = PTHREAD_MUTEX_INITIALIZER, .file = -1},
        .syncer = {.mutex = PTHREAD_MUTEX_INITIALIZER},
    };
    return true;
}

static void close_files(struct store *store)
{
    database_close(&store->database);
    range_locks_close(&store->locks);
    file_close(&store->at_state);
    file_close(&store->at_store);
}

void store_close(struct store **store)
{
    AUTO_FREE struct store *closed = TAKE(*store);
    if (!closed)
        return;
    bool has_worked = closed->session.name || closed->reserve_spent;
    session_end(closed);
    AUTO_ERROR error = {0};
    if (closed->database.unsynced && !database_sync(&closed->database, &error))
        report_error(closed->reporter, REPORT_WARNING, &error);
    database_close(&closed->database); /* which frees the room of its log */
    if (has_worked)
        store_keep_reserve(closed);
    close_files(closed);
    free(closed->root);
    free(closed->directory);
    free(closed->state_directory);
}

static bool refuse_foreign(struct error *error)
{
    return error_hint(error, "kiln's collector would delete that program's paths; choose another "
                             "directory with --store or KILN_STORE");
}

static bool open_directory(const char *path, int *directory, struct error *error)
{
    *directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return *directory >= 0 || (directory_create(AT_FDCWD, path, 0755, error) &&
                               file_open(AT_FDCWD, path, O_RDONLY | O_DIRECTORY, directory, error));
}

bool store_prepare_directories(struct store *store, struct error *error)
{
    close_files(store);
    AUTO_FREE char *foreign = path_join(store->root, "nix/var/nix/db");
    if (file_exists(AT_FDCWD, foreign)) {
        error_set(error, "the store '%s' is managed by Nix, whose database is in '%s'", store->root,
                  foreign);
        return refuse_foreign(error);
    }
    if (open_directory(store->state_directory, &store->at_state, error) &&
        open_directory(store->directory, &store->at_store, error) &&
        range_locks_open(store, &store->locks, error))
        return true;
    return error_hint(error, "choose a directory that you can write, with --store or KILN_STORE");
}

/* With a blank database, everything in the store would look like garbage. */
static bool check_store_is_empty(struct store *store, struct error *error)
{
    AUTO_STRINGS names = {0};
    if (!directory_list(AT_FDCWD, store->directory, &names, error))
        return false;
    struct store_path path;
    AUTO_ERROR ignored = {0};
    VECTOR_EACH (name, &names) {
        if (!store_path_from_base_name(slice_of(*name), &path, &ignored))
            continue;
        /* A refused command creates none of these. */
        if (store->adopts || file_exists(store->at_state, STATE_RECORD_LOG) ||
            file_exists(store->at_state, STATE_SESSIONS) ||
            file_exists(store->at_state, STATE_RESERVE))
            return database_damaged(store->database.file, "it is missing or empty", error);
        error_set(error, "'%s' holds paths that kiln did not put there, such as '%s'",
                  store->directory, *name);
        refuse_foreign(error);
        return error_hint(
            error, "%s\nif they are kiln's, and '%s' was lost, run 'kiln store repair --adopt'",
            error->hint, store->state_directory);
    }
    return true;
}

/* A write-ahead log needs memory that all users of the database share. A local disk keeps the
 * journal that it has: its owner may export it to other machines. */
static enum journal choose_journal(const struct store *store, bool blank)
{
    if (store->journal != JOURNAL_AS_FOUND)
        return store->journal;
    if (!file_system_is_local(store->at_state))
        return JOURNAL_ROLLBACK;
    return blank ? JOURNAL_WAL : JOURNAL_AS_FOUND;
}

bool store_open_database(struct store *store, const char *name,
                         bool (*may_create)(struct store *store, struct error *error),
                         struct error *error)
{
    struct database *database = &store->database;
    AUTO_FREE char *file = path_join(store->state_directory, name);
    AUTO_RANGE_LOCKS creating = -1;
    bool blank = false;
    if (!database_open(database, file, store->durable, store->reporter, &blank, error))
        return false;
    if (blank && (!range_locks_open(store, &creating, error) ||
                  !range_lock_wait(store, creating, LOCK_WRITER, LOCK_EXCLUSIVE, error) ||
                  !database_is_blank(database, &blank, error)))
        return false;
    if ((blank && may_create && !may_create(store, error)) ||
        !database_set_journal(database, choose_journal(store, blank), error) ||
        (blank && !database_create_schema(database, error)))
        return false;
    if (blank && !store->reserve_spent)
        store_keep_reserve(store);
    return true;
}

static bool prepare_once(struct store *store, bool *first, struct error *error)
{
    WITH_MUTEX(&store->prepare_mutex);
    if (store->prepared)
        return true;
    if (!store_prepare_directories(store, error) ||
        !range_lock_wait(store, store->locks, LOCK_USERS, LOCK_SHARED, error) ||
        !store_open_database(store, STATE_DATABASE, check_store_is_empty, error)) {
        close_files(store);
        return false;
    }
    store->prepared = *first = true;
    return true;
}

void store_disown(struct store *store)
{
    store->disowned = true;
}

bool store_prepare(struct store *store, struct error *error)
{
    if (store->disowned)
        _exit(0);
    bool first = false;
    if (!store->prepared && !prepare_once(store, &first, error))
        return false;
    if (first)
        sessions_sweep(store);
    return true;
}

const char *store_root(const struct store *store)
{
    return store->root;
}

const char *store_directory(const struct store *store)
{
    return store->directory;
}

const char *store_state_directory(const struct store *store)
{
    return store->state_directory;
}
