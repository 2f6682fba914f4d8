#include "store/cache/narinfo_cache.h"

#include <sqlite3.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "store/util/file.h"
#include "store/util/path.h"

/* The name holds the version, so that releases with different tables do not meet. */
#define FILE_NAME "answers-1.sqlite"

enum { BUSY_TIMEOUT_MS = 1000 };

/* No write-ahead log, since home folders are often on NFS; no syncing, since nothing is at stake.
 * A missing file has NULL contents. The key is a digest, since a URL may hold a password. */
static const char schema[] = "PRAGMA synchronous = OFF;"
                             "CREATE TABLE IF NOT EXISTS answer (key BLOB UNIQUE, time, contents);"
                             "CREATE INDEX IF NOT EXISTS answer_by_time ON answer (time)";

static bool check(struct narinfo_cache *narinfo_cache, int status)
{
    narinfo_cache->damaged |=
        status == SQLITE_CORRUPT || status == SQLITE_NOTADB || status == SQLITE_ERROR;
    return status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE;
}

static bool run(struct narinfo_cache *narinfo_cache, const char *sql)
{
    return check(narinfo_cache, sqlite3_exec(narinfo_cache->database, sql, NULL, NULL, NULL));
}

static void open_file(struct narinfo_cache *narinfo_cache)
{
    AUTO_ERROR ignored = {0};
    AUTO_FREE char *folder = NULL;
    narinfo_cache->opened = true;
    if (!path_user_directory(USER_CACHE, &folder, &ignored) ||
        !directory_create(AT_FDCWD, folder, 0700, &ignored))
        return;
    narinfo_cache->file = path_join(folder, FILE_NAME);
    if (sqlite3_open(narinfo_cache->file, &narinfo_cache->database) != SQLITE_OK ||
        sqlite3_busy_timeout(narinfo_cache->database, BUSY_TIMEOUT_MS) != SQLITE_OK ||
        !run(narinfo_cache, schema))
        sqlite3_close(TAKE(narinfo_cache->database));
}

/* Begins a transaction. Returns NULL if there is nothing to do, or no way to do it. */
static sqlite3_stmt *begin(struct narinfo_cache *narinfo_cache, const struct cache *cache,
                           size_t count, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    if (!cache_is_remote(cache) || count == 0)
        return NULL;
    if (!narinfo_cache->opened)
        open_file(narinfo_cache);
    if (narinfo_cache->database &&
        check(narinfo_cache,
              sqlite3_prepare_v2(narinfo_cache->database, sql, -1, &statement, NULL)) &&
        !run(narinfo_cache, "BEGIN"))
        sqlite3_finalize(TAKE(statement));
    return statement;
}

static void end(struct narinfo_cache *narinfo_cache, sqlite3_stmt *statement)
{
    sqlite3_finalize(statement);
    if (!sqlite3_get_autocommit(narinfo_cache->database) && !run(narinfo_cache, "COMMIT"))
        sqlite3_exec(narinfo_cache->database, "ROLLBACK", NULL, NULL, NULL);
}

static void bind_key(sqlite3_stmt *statement, const struct cache *cache, const char *name)
{
    AUTO_FREE char *url = cache_locate(cache, name);
    struct hash key = hash_of(HASH_SHA256, slice_of(url));
    sqlite3_reset(statement);
    sqlite3_bind_blob(statement, 1, key.bytes, (int)hash_size(HASH_SHA256), SQLITE_TRANSIENT);
}

void narinfo_cache_recall(struct narinfo_cache *narinfo_cache, const struct cache *cache,
                          struct cache_files *files, bool *known)
{
    sqlite3_stmt *statement = begin(narinfo_cache, cache, files->count,
                                    "SELECT time, contents FROM answer WHERE key = ?");
    if (!statement)
        return;
    uint64_t now = (uint64_t)time(NULL);
    int status = SQLITE_OK;
    for (size_t i = 0; i < files->count && check(narinfo_cache, status); i++) {
        struct cache_file *file = &files->items[i];
        bind_key(statement, cache, file->name);
        if ((status = sqlite3_step(statement)) != SQLITE_ROW)
            continue;
        uint64_t age = now - (uint64_t)sqlite3_column_int64(statement, 0);
        const void *contents = sqlite3_column_blob(statement, 1);
        known[i] = age < (contents ? narinfo_cache->settings->hit_lifetime
                                   : narinfo_cache->settings->miss_lifetime);
        file->found = known[i] && contents;
        if (file->found)
            buffer_append(&file->contents, contents, (size_t)sqlite3_column_bytes(statement, 1));
    }
    check(narinfo_cache, status);
    end(narinfo_cache, statement);
}

static void drop_expired(struct narinfo_cache *narinfo_cache, int64_t now)
{
    uint64_t longest =
        MAX(narinfo_cache->settings->hit_lifetime, narinfo_cache->settings->miss_lifetime);
    char sql[64];
    sqlite3_snprintf(sizeof sql, sql, "DELETE FROM answer WHERE time < %lld",
                     (long long)(now - (int64_t)MIN(longest, (uint64_t)now)));
    run(narinfo_cache, sql);
}

void narinfo_cache_note(struct narinfo_cache *narinfo_cache, const struct cache *cache,
                        const struct cache_files *files)
{
    sqlite3_stmt *statement =
        begin(narinfo_cache, cache, files->count, "REPLACE INTO answer VALUES (?, ?, ?)");
    if (!statement)
        return;
    int64_t now = time(NULL);
    VECTOR_EACH (file, files) {
        bind_key(statement, cache, file->name);
        sqlite3_bind_int64(statement, 2, now);
        sqlite3_bind_blob(statement, 3, file->contents.data, (int)file->contents.length,
                          SQLITE_STATIC);
        if (!check(narinfo_cache, sqlite3_step(statement)))
            break;
    }
    drop_expired(narinfo_cache, now);
    end(narinfo_cache, statement);
}

void narinfo_cache_close(struct narinfo_cache *narinfo_cache)
{
    sqlite3_close(narinfo_cache->database);
    if (narinfo_cache->damaged)
        unlink(narinfo_cache->file);
    free(narinfo_cache->file);
}
