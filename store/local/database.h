/* The SQLite database, private to this folder. It knows the schema's version and SQLite's ways, and
 * nothing of threads or of other processes' turns: see transaction.h. */
#pragma once

#include <sqlite3.h>

#include "store/util/error.h"
#include "store/util/lock_wait.h"
#include "store/util/slice.h"
#include "store/util/vector.h"

enum journal { JOURNAL_AS_FOUND, JOURNAL_WAL, JOURNAL_ROLLBACK };

struct prepared {
    const char *sql;
    sqlite3_stmt *statement;
};

/* `{0}` is closed. */
struct database {
    sqlite3 *connection;
    char *file;
    bool durable;  /* whether to wait for the disk at all */
    bool unsynced; /* something was committed since database_sync */
    VECTOR(struct prepared) prepared;
    struct lock_wait wait; /* while it is busy */
    struct error gave_up;  /* why that wait ended */
};

/* Creates the file if need be. `blank` says that it has no schema yet. */
bool database_open(struct database *database, const char *file, bool durable,
                   struct reporter *reporter, bool *blank, struct error *error);
bool database_is_blank(struct database *database, bool *blank, struct error *error);
bool database_set_journal(struct database *database, enum journal journal, struct error *error);
bool database_create_schema(struct database *database, struct error *error);

/* A commit is atomic at once, but survives a power cut only after this. It covers the commits of
 * other processes too. */
bool database_sync(struct database *database, struct error *error);

/* If this connection wrote, moves the log into the database as closing it would, unless that means
 * waiting for someone. A log that stays is read through by every later process. */
void database_fold_log(struct database *database);

/* Reads every page. */
bool database_check(struct database *database, struct error *error);

/* Sets the error for damage, which database_error_is_damage recognises. */
bool database_damaged(const char *file, const char *reason, struct error *error);
bool database_error_is_damage(const struct error *error);

void database_close(struct database *database);

/* One run of a statement. A failure at any step is kept until query_finish. */
struct query {
    struct database *database;
    sqlite3_stmt *statement;
    int bound;
    int status;
};

/* `sql` must be a literal: its address finds the prepared statement again. */
struct query query_start(struct database *database, const char *sql);

/* These fill the next parameter, and borrow the value. A null pointer gives NULL. */
void query_bind_integer(struct query *query, int64_t value);
void query_bind_text(struct query *query, const char *text);
void query_bind_slice(struct query *query, struct slice text);
void query_bind_bytes(struct query *query, const void *data, size_t length);

/* Moves to the next row. Returns false at the end and on failure. */
bool query_next(struct query *query);
int64_t query_integer(const struct query *query, int column);
struct slice query_slice(const struct query *query, int column); /* empty for NULL */

/* Runs the statement if query_next has not, and releases it. */
bool query_finish(struct query *query, struct error *error);

/* Runs a statement that has no parameters. */
bool database_run(struct database *database, const char *sql, struct error *error);
