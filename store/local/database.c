#include "store/local/database.h"

#include <errno.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"

#define SCHEMA_VERSION 1
#define STRINGIFY(token) #token
#define DIGITS(macro) STRINGIFY(macro)

/* Names are "DIGEST-NAME". A path is registered after its references, so its id is the greater. */
static const char schema[] =
    "BEGIN IMMEDIATE;"
    "CREATE TABLE paths ("
    " id INTEGER PRIMARY KEY,"
    " name TEXT NOT NULL UNIQUE,"
    " nar_hash BLOB NOT NULL,"
    " nar_size INTEGER NOT NULL,"
    " registration_time INTEGER NOT NULL,"
    " marks INTEGER NOT NULL," /* see record.h */
    " deriver TEXT,"
    " package TEXT," /* the deriver's name without its version */
    " content_address TEXT,"
    " signatures TEXT);" /* one a line */
    "CREATE INDEX paths_by_package ON paths (package) WHERE package IS NOT NULL;"
    "CREATE TABLE edges ("
    " referrer INTEGER NOT NULL REFERENCES paths ON DELETE CASCADE,"
    " reference INTEGER NOT NULL REFERENCES paths,"
    " PRIMARY KEY (referrer, reference)) WITHOUT ROWID;"
    "CREATE INDEX edges_by_reference ON edges (reference);"
    "PRAGMA application_id = 0x6b696c6e;" /* "kiln" */
    "PRAGMA user_version = " DIGITS(SCHEMA_VERSION) ";COMMIT;";

bool database_damaged(const char *file, const char *reason, struct error *error)
{
    error_set(error, "the store's database '%s' is damaged: %s", file, reason);
    error->system_code = EUCLEAN;
    return error_hint(error, "run 'kiln store repair' to rebuild it");
}

bool database_error_is_damage(const struct error *error)
{
    return error->system_code == EUCLEAN;
}

static bool has_no_inodes(const struct database *database)
{
    AUTO_FREE char *folder = path_parent(database->file);
    struct statvfs status;
    return statvfs(folder, &status) == 0 && status.f_files > 0 && status.f_favail == 0;
}

static bool fail(struct database *database, int status, struct error *error)
{
    const char *reason = sqlite3_errmsg(database->connection);
    switch (status) {
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
    case SQLITE_ERROR: /* our statements are sound, so the schema is not */
        return database_damaged(database->file, reason, error);
    case SQLITE_BUSY:
        if (database->gave_up.message)
            return error_move(error, &database->gave_up);
        break;
    case SQLITE_FULL:
        errno = ENOSPC;
        return error_system(error, "cannot write the store's database '%s'", database->file);
    case SQLITE_IOERR:
    case SQLITE_CANTOPEN:
        errno = sqlite3_system_errno(database->connection);
        /* When it cannot create a file, SQLite tries to read it, and reports that. */
        if (errno == ENOENT && has_no_inodes(database))
            errno = ENOSPC;
        if (errno != 0)
            return error_system(error, "cannot use the store's database '%s'", database->file);
        break;
    default: break;
    }
    return error_set(error, "cannot use the store's database '%s': %s", database->file, reason);
}

static bool run_script(struct database *database, const char *script, struct error *error)
{
    int status = sqlite3_exec(database->connection, script, NULL, NULL, NULL);
    return status == SQLITE_OK || fail(database, status, error);
}

/* Writers queue for a lock of ours, so this sees only brief events such as checkpoints, and other
 * programs that have the database open. */
static int wait_while_busy(void *context, int attempts)
{
    struct database *database = context;
    if (attempts == 0)
        database->wait = (struct lock_wait){
            database->wait.reporter, .subject = "another process to leave the store's database"};
    return lock_wait_pause(&database->wait, &database->gave_up);
}

bool database_is_blank(struct database *database, bool *blank, struct error *error)
{
    struct query query = query_start(database, "PRAGMA user_version");
    int64_t version = query_next(&query) ? query_integer(&query, 0) : 0;
    if (!query_finish(&query, error))
        return false;
    *blank = version == 0;
    if (version <= SCHEMA_VERSION)
        return true;
    error_set(error, "the store's database '%s' has version %d, and this kiln reads up to %d",
              database->file, (int)version, SCHEMA_VERSION);
    return error_hint(error, "upgrade kiln, or choose another store with --store");
}

bool database_open(struct database *database, const char *file, bool durable,
                   struct reporter *reporter, bool *blank, struct error *error)
{
    *database =
        (struct database){.file = text_copy(file), .durable = durable, .wait.reporter = reporter};
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    int status = sqlite3_open_v2(file, &database->connection, flags, NULL);
    if (status != SQLITE_OK)
        return fail(database, status, error);
    sqlite3_busy_handler(database->connection, wait_while_busy, database);
    sqlite3_db_config(database->connection, SQLITE_DBCONFIG_ENABLE_FKEY, 1, NULL);
    /* Debian builds SQLite to overwrite deleted rows, which only costs us time. */
    return database_is_blank(database, blank, error) &&
           run_script(database,
                      "PRAGMA cache_size = -16384; PRAGMA temp_store = MEMORY;"
                      "PRAGMA secure_delete = OFF",
                      error);
}

bool database_set_journal(struct database *database, enum journal journal, struct error *error)
{
    if (!database->durable && !run_script(database, "PRAGMA synchronous = OFF", error))
        return false;
    static const char *const requests[] = {
        [JOURNAL_AS_FOUND] = "PRAGMA journal_mode",
        [JOURNAL_WAL] = "PRAGMA journal_mode = WAL",
        [JOURNAL_ROLLBACK] = "PRAGMA journal_mode = DELETE",
    };
    struct query query = query_start(database, requests[journal]);
    bool logged = query_next(&query) && slice_is(query_slice(&query, 0), "wal");
    if (!query_finish(&query, error))
        return false;
    /* With a write-ahead log, NORMAL is already safe from corruption: see database_sync. */
    return !database->durable ||
           run_script(database,
                      logged ? "PRAGMA synchronous = NORMAL" : "PRAGMA synchronous = EXTRA", error);
}

bool database_create_schema(struct database *database, struct error *error)
{
    return run_script(database, schema, error) && database_sync(database, error);
}

bool database_sync(struct database *database, struct error *error)
{
    database->unsynced = false;
    if (!database->durable)
        return true;
    /* SQLite keeps no lock on the log, so closing a second descriptor of it releases none. Without
     * a log, every commit has waited for the disk. */
    const char *log = sqlite3_filename_wal(sqlite3_db_filename(database->connection, "main"));
    AUTO_CLOSE int file = open(log, O_RDONLY | O_CLOEXEC);
    return (file < 0 ? errno == ENOENT : fdatasync(file) == 0) ||
           error_system(error, "cannot write '%s'", log);
}

void database_fold_log(struct database *database)
{
    if (sqlite3_total_changes(database->connection) == 0)
        return;
    sqlite3_busy_handler(database->connection, NULL, NULL);
    sqlite3_wal_checkpoint_v2(database->connection, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    sqlite3_busy_handler(database->connection, wait_while_busy, database);
}

bool database_check(struct database *database, struct error *error)
{
    struct query pages = query_start(database, "PRAGMA integrity_check(1)");
    AUTO_FREE char *verdict = query_next(&pages) ? slice_copy(query_slice(&pages, 0)) : NULL;
    if (!query_finish(&pages, error))
        return false;
    if (!verdict || !text_equal(verdict, "ok"))
        return database_damaged(database->file, "it fails SQLite's integrity check", error);

    struct query keys = query_start(database, "PRAGMA foreign_key_check");
    bool dangling = query_next(&keys);
    return query_finish(&keys, error) &&
           (!dangling || database_damaged(database->file, "a reference leads nowhere", error));
}

void database_close(struct database *database)
{
    VECTOR_EACH (prepared, &database->prepared)
        sqlite3_finalize(prepared->statement);
    free(database->prepared.items);
    sqlite3_close(database->connection);
    free(database->file);
    error_clear(&database->gave_up);
    *database = (struct database){0};
}

struct query query_start(struct database *database, const char *sql)
{
    struct query query = {.database = database};
    VECTOR_EACH (prepared, &database->prepared)
        if (prepared->sql == sql)
            query.statement = prepared->statement;
    if (query.statement)
        return query;
    query.status = sqlite3_prepare_v3(database->connection, sql, -1, SQLITE_PREPARE_PERSISTENT,
                                      &query.statement, NULL);
    if (query.status == SQLITE_OK)
        VECTOR_PUSH(&database->prepared, (struct prepared){sql, query.statement});
    return query;
}

void query_bind_integer(struct query *query, int64_t value)
{
    if (query->status == SQLITE_OK)
        query->status = sqlite3_bind_int64(query->statement, ++query->bound, value);
}

void query_bind_text(struct query *query, const char *text)
{
    query_bind_slice(query, text ? slice_of(text) : (struct slice){0});
}

void query_bind_slice(struct query *query, struct slice text)
{
    if (query->status == SQLITE_OK)
        query->status = sqlite3_bind_text64(query->statement, ++query->bound, text.data,
                                            text.length, SQLITE_STATIC, SQLITE_UTF8);
}

void query_bind_bytes(struct query *query, const void *data, size_t length)
{
    if (query->status == SQLITE_OK)
        query->status =
            sqlite3_bind_blob64(query->statement, ++query->bound, data, length, SQLITE_STATIC);
}

bool query_next(struct query *query)
{
    if (query->status == SQLITE_OK || query->status == SQLITE_ROW)
        query->status = sqlite3_step(query->statement);
    return query->status == SQLITE_ROW;
}

int64_t query_integer(const struct query *query, int column)
{
    return sqlite3_column_int64(query->statement, column);
}

struct slice query_slice(const struct query *query, int column)
{
    const char *data = sqlite3_column_blob(query->statement, column);
    return (struct slice){data ? data : "", (size_t)sqlite3_column_bytes(query->statement, column)};
}

bool query_finish(struct query *query, struct error *error)
{
    if (query->status == SQLITE_OK)
        query_next(query);
    bool succeeded = query->status == SQLITE_ROW || query->status == SQLITE_DONE ||
                     fail(query->database, query->status, error);
    sqlite3_reset(query->statement);
    return succeeded;
}

bool database_run(struct database *database, const char *sql, struct error *error)
{
    struct query query = query_start(database, sql);
    return query_finish(&query, error);
}
