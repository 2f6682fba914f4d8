#include "store/local/record.h"

#include <time.h>

#include "store/local/record_log.h"
#include "store/util/text.h"

enum {
    MARK_BUILT_HERE = 1,
    MARK_UNSANDBOXED = 2,
    MARK_REPRODUCED = 4,
    MARK_NAMESPACES = 8,
    MARK_TRACED = 16,
};

unsigned record_marks(const struct path_info *info)
{
    return (info->built_here ? MARK_BUILT_HERE : 0) | (info->unsandboxed ? MARK_UNSANDBOXED : 0) |
           (info->reproduced ? MARK_REPRODUCED : 0) |
           (info->sandbox == SANDBOX_KIND_NAMESPACES ? MARK_NAMESPACES : 0) |
           (info->sandbox == SANDBOX_KIND_TRACED ? MARK_TRACED : 0);
}

void record_set_marks(struct path_info *info, uint64_t marks)
{
    info->built_here = marks & MARK_BUILT_HERE;
    info->unsandboxed = marks & MARK_UNSANDBOXED;
    info->reproduced = marks & MARK_REPRODUCED;
    info->sandbox = marks & MARK_TRACED       ? SANDBOX_KIND_TRACED
                    : marks & MARK_NAMESPACES ? SANDBOX_KIND_NAMESPACES
                                              : SANDBOX_KIND_UNKNOWN;
}

static bool check_field(const char *text, const char *what, struct error *error)
{
    return (text[0] && !strpbrk(text, "\t\r\n")) ||
           error_set(error, "%s is empty, or holds a tab or a line break", what);
}

static bool check_fields(const struct path_info *info, struct error *error)
{
    if (info->nar_hash.algorithm != HASH_SHA256)
        return error_set(error, "its NAR hash is not SHA-256");
    VECTOR_EACH (reference, &info->references)
        if (!store_path_check(slice_of(*reference), error))
            return false;
    VECTOR_EACH (signature, &info->signatures)
        if (!check_field(*signature, "a signature", error))
            return false;
    return (!info->deriver || store_path_check(slice_of(info->deriver), error)) &&
           (!info->content_address ||
            check_field(info->content_address, "its content address", error));
}

bool record_check(const struct path_info *info, struct error *error)
{
    return store_path_check(slice_of(info->path), error) &&
           (check_fields(info, error) || error_context(error, "cannot register '%s'", info->path));
}

bool record_path(struct transaction *transaction, struct slice name, struct store_path *path,
                 struct error *error)
{
    return store_path_from_base_name(name, path, error) ||
           database_damaged(transaction->database->file, "it holds a malformed path", error);
}

bool record_collect_paths(struct transaction *transaction, struct query *query,
                          struct strings *paths, struct error *error)
{
    bool sound = true;
    struct store_path path;
    while (query_next(query) &&
           (sound = record_path(transaction, query_slice(query, 0), &path, error)))
        strings_add(paths, path.text);
    return query_finish(query, error) && sound;
}

bool record_find(struct transaction *transaction, const char *path, int64_t *id,
                 struct error *error)
{
    struct slice name = slice_of(path);
    *id = 0;
    if (!slice_skip_prefix(&name, STORE_DIRECTORY "/"))
        return true;
    struct query query = query_start(transaction->database, "SELECT id FROM paths WHERE name = ?");
    query_bind_slice(&query, name);
    if (query_next(&query))
        *id = query_integer(&query, 0);
    return query_finish(&query, error);
}

bool record_require(struct transaction *transaction, const char *path, int64_t *id,
                    struct error *error)
{
    return record_find(transaction, path, id, error) &&
           (*id != 0 || store_fail_invalid(transaction->store, path, error));
}

bool record_read_references(struct transaction *transaction, int64_t id, struct strings *references,
                            struct error *error)
{
    struct query query =
        query_start(transaction->database,
                    "SELECT name FROM edges JOIN paths ON id = reference WHERE referrer = ?");
    query_bind_integer(&query, id);
    bool read = record_collect_paths(transaction, &query, references, error);
    strings_make_set(references);
    return read;
}

static bool read_columns(struct transaction *transaction, const struct query *query,
                         struct path_info *info, struct error *error)
{
    struct store_path path;
    if (!record_path(transaction, query_slice(query, 0), &path, error))
        return false;
    info->path = text_copy(path.text);

    struct slice hash = query_slice(query, 1);
    if (hash.length != hash_size(HASH_SHA256))
        return database_damaged(transaction->database->file, "it holds a malformed hash", error);
    info->nar_hash.algorithm = HASH_SHA256;
    memcpy(info->nar_hash.bytes, hash.data, hash.length);
    info->nar_size = (uint64_t)query_integer(query, 2);
    info->registration_time = query_integer(query, 3);
    record_set_marks(info, (uint64_t)query_integer(query, 4));

    struct slice deriver = query_slice(query, 5);
    if (deriver.length > 0 && !record_path(transaction, deriver, &path, error))
        return false;
    info->deriver = deriver.length > 0 ? text_copy(path.text) : NULL;
    struct slice address = query_slice(query, 6);
    info->content_address = address.length > 0 ? slice_copy(address) : NULL;
    struct slice signatures = query_slice(query, 7);
    for (struct slice line; slice_next_line(&signatures, &line);)
        strings_add_slice(&info->signatures, line);
    return true;
}

bool record_read(struct transaction *transaction, int64_t id, struct path_info *info,
                 struct error *error)
{
    struct query query = query_start(
        transaction->database, "SELECT name, nar_hash, nar_size, registration_time, marks, deriver,"
                               " content_address, signatures FROM paths WHERE id = ?");
    query_bind_integer(&query, id);
    AUTO_PATH_INFO read = {0};
    bool sound = query_next(&query)
                     ? read_columns(transaction, &query, &read, error)
                     : database_damaged(transaction->database->file, "a row is missing", error);
    if (!query_finish(&query, error) || !sound ||
        !record_read_references(transaction, id, &read.references, error))
        return false;
    *info = TAKE(read);
    return true;
}

static bool write_columns(struct transaction *transaction, int64_t id, const struct path_info *info,
                          struct error *error)
{
    struct query query = query_start(
        transaction->database,
        id ? "UPDATE paths SET (name, nar_hash, nar_size, registration_time, marks, deriver,"
             " package, content_address, signatures) = (?, ?, ?, ?, ?, ?, ?, ?, ?) WHERE id = ?"
           : "INSERT OR FAIL INTO paths (name, nar_hash, nar_size, registration_time, marks,"
             " deriver, package, content_address, signatures) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)");
    AUTO_FREE char *signatures =
        info->signatures.count > 0 ? strings_join(&info->signatures, "\n") : NULL;
    query_bind_text(&query, store_path_base_name(info->path));
    query_bind_bytes(&query, info->nar_hash.bytes, hash_size(HASH_SHA256));
    query_bind_integer(&query, (int64_t)info->nar_size);
    query_bind_integer(&query, info->registration_time);
    query_bind_integer(&query, record_marks(info));
    query_bind_text(&query, info->deriver ? store_path_base_name(info->deriver) : NULL);
    query_bind_slice(&query, info->deriver
                                 ? store_name_without_version(store_path_name(info->deriver))
                                 : (struct slice){0});
    query_bind_text(&query, info->content_address);
    query_bind_text(&query, signatures);
    if (id)
        query_bind_integer(&query, id);
    return query_finish(&query, error);
}

static bool write_edge(struct transaction *transaction, int64_t id, const struct path_info *info,
                       const char *path, struct error *error)
{
    int64_t reference = 0;
    if (!record_find(transaction, path, &reference, error))
        return false;
    if (!reference)
        return error_set(error, "cannot register '%s': it refers to '%s', which is not valid",
                         info->path, path);
    struct query query =
        query_start(transaction->database, "INSERT OR IGNORE INTO edges VALUES (?, ?)");
    query_bind_integer(&query, id);
    query_bind_integer(&query, reference);
    return query_finish(&query, error);
}

static bool delete_edges(struct transaction *transaction, int64_t id, struct error *error)
{
    struct query query = query_start(transaction->database, "DELETE FROM edges WHERE referrer = ?");
    query_bind_integer(&query, id);
    return query_finish(&query, error);
}

bool record_write(struct transaction *transaction, int64_t id, const struct path_info *info,
                  struct error *error)
{
    struct path_info dated = *info;
    if (dated.registration_time == 0)
        dated.registration_time = time(NULL);
    if (!write_columns(transaction, id, &dated, error) ||
        (id && !delete_edges(transaction, id, error)))
        return false;
    if (!id)
        id = sqlite3_last_insert_rowid(transaction->database->connection);
    VECTOR_EACH (reference, &info->references)
        if (!write_edge(transaction, id, info, *reference, error))
            return false;
    record_log_format(&dated, &transaction->log_lines);
    return true;
}

bool record_delete(struct transaction *transaction, int64_t id, bool *deleted, struct error *error)
{
    struct query query = query_start(
        transaction->database, "DELETE FROM paths WHERE id = ?1 AND NOT EXISTS"
                               " (SELECT 1 FROM edges WHERE reference = ?1 AND referrer != ?1)");
    query_bind_integer(&query, id);
    if (!query_finish(&query, error))
        return false;
    *deleted = sqlite3_changes(transaction->database->connection) > 0;
    return true;
}
