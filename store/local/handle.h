/* The inside of a store's handle, private to this folder.
 *
 * Whoever needs several locks takes them in this order: collector, placement (range_lock.h), the
 * session's mutex, the roots' gate, the writer's mutex, the writer's lock, the database's mutex. */
#pragma once

#include <stdatomic.h>

#include "store/local/database.h"
#include "store/local/store.h"
#include "store/util/map.h"
#include "store/util/thread.h"

/* Below the state directory. */
#define STATE_DATABASE "db.sqlite"
#define STATE_RECORD_LOG "ledger" /* record_log.h; the name is part of the format */
#define STATE_LOCKS "locks"
#define STATE_RESERVE "reserve"
#define STATE_ROOTS "gcroots"
#define STATE_SESSIONS "sessions"
#define STATE_STAGING "staging"

/* This handle's file in STATE_SESSIONS: see session.h. */
struct store_session {
    pthread_mutex_t mutex;
    char *name; /* NULL until the first temporary root or staging directory */
    int file;
    struct map roots;
    unsigned staging_count;
    atomic_bool left_invalid_paths; /* a failure may have left unregistered files in the store */
};

/* Lets threads share one sync of the file system: see durable.c. */
struct syncer {
    pthread_mutex_t mutex;
    atomic_uint_least64_t started;
    int failure; /* the errno of a sync that failed */
};

struct store {
    char *root;
    char *directory;
    char *state_directory;
    enum journal journal;
    bool durable;
    struct reporter *reporter;
    bool reserve_spent;
    bool adopts; /* takes the paths of a store without any state for kiln's */

    bool disowned; /* see store_disown */

    pthread_mutex_t prepare_mutex;
    atomic_bool prepared; /* the rest is usable */
    int at_store;
    int at_state;
    int locks; /* STATE_LOCKS */

    pthread_mutex_t writer_mutex;
    pthread_mutex_t database_mutex;
    struct database database;
    struct store_session session;
    struct syncer syncer;
};

/* The part of store_prepare that comes before the database: the three descriptors. */
bool store_prepare_directories(struct store *store, struct error *error);

/* Opens a database in the state directory, with the journal that suits the file system. A blank one
 * gets the schema if `may_create` agrees; NULL always does. */
bool store_open_database(struct store *store, const char *name,
                         bool (*may_create)(struct store *store, struct error *error),
                         struct error *error);

/* Restores what store_spend_reserve gives up, as far as there is room. */
void store_keep_reserve(struct store *store);

/* Finds the store path in a file name, whatever root precedes it: a link stays good when its store
 * is moved, or is reached by another name. */
bool store_path_in_file_name(const char *file, struct store_path *path);

/* The same for a normalised name, following links until there is one. */
bool store_path_behind_links(const char *file, struct store_path *path);

/* Sets the error for a path that is not valid. */
bool store_fail_invalid(const struct store *store, const char *path, struct error *error);
