/* A thread's turn at the database, private to this folder. It sees one state of the store, and what
 * it wrote is rolled back unless it is committed. Transactions do not nest. */
#pragma once

#include "store/local/handle.h"
#include "store/util/buffer.h"

/* `{0}` is none. */
struct transaction {
    struct store *store;
    struct database *database;
    bool writing;
    struct buffer log_lines; /* lines to append when it commits */
};

bool transaction_read(struct store *store, struct transaction *transaction, struct error *error);
bool transaction_write(struct store *store, struct transaction *transaction, struct error *error);

/* Also ends it. */
bool transaction_commit(struct transaction *transaction, struct error *error);

void transaction_end(struct transaction *transaction);
#define AUTO_TRANSACTION CLEANUP(transaction_end) struct transaction

/* Makes every commit so far survive a power cut. Files may be removed from the store only after
 * this, lest their paths come back as valid. Not within a transaction. */
bool transactions_sync(struct store *store, struct error *error);
