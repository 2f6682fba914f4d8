#include "store/local/transaction.h"

#include "store/local/range_lock.h"
#include "store/local/record_log.h"

static bool begin(struct store *store, bool writing, struct transaction *transaction,
                  struct error *error)
{
    pthread_mutex_lock(&store->database_mutex);
    *transaction = (struct transaction){store, &store->database, .writing = writing};
    return database_run(&store->database, writing ? "BEGIN IMMEDIATE" : "BEGIN", error);
}

bool transaction_read(struct store *store, struct transaction *transaction, struct error *error)
{
    return store_prepare(store, error) && begin(store, false, transaction, error);
}

bool transaction_write(struct store *store, struct transaction *transaction, struct error *error)
{
    if (!store_prepare(store, error))
        return false;
    pthread_mutex_lock(&store->writer_mutex);
    if (range_lock_wait(store, store->locks, LOCK_WRITER, LOCK_EXCLUSIVE, error))
        return begin(store, true, transaction, error);
    pthread_mutex_unlock(&store->writer_mutex);
    return false;
}

bool transaction_commit(struct transaction *transaction, struct error *error)
{
    transaction->database->unsynced = true;
    bool committed =
        record_log_append(transaction->store, buffer_slice(&transaction->log_lines), error) &&
        database_run(transaction->database, "COMMIT", error);
    transaction_end(transaction);
    return committed;
}

void transaction_end(struct transaction *transaction)
{
    struct transaction ended = TAKE(*transaction);
    struct store *store = ended.store;
    if (!store)
        return;
    AUTO_ERROR ignored = {0};
    if (!sqlite3_get_autocommit(store->database.connection))
        database_run(&store->database, "ROLLBACK", &ignored);
    buffer_free(&ended.log_lines);
    pthread_mutex_unlock(&store->database_mutex);
    if (ended.writing) {
        range_lock_release(store->locks, LOCK_WRITER);
        pthread_mutex_unlock(&store->writer_mutex);
    }
}

bool transactions_sync(struct store *store, struct error *error)
{
    WITH_MUTEX(&store->database_mutex);
    return database_sync(&store->database, error);
}
