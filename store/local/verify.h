/* Finding damage, and repairing the database. */
#pragma once

#include "store/local/store.h"

/* Whether the files of a path are what its record says. If not, `reason` tells the user why. */
bool store_contents_match(struct store *store, const struct path_info *info, struct error *reason);

struct verification {
    bool contents; /* hash every file; otherwise only see that each path exists */
    /* A further test, which runs on several threads; may be NULL. */
    bool (*trusts)(void *context, const struct path_info *info, struct error *reason);
    void *context;

    struct strings damaged; /* the results: sets, for verification_free */
    struct strings untrusted;
};

/* Checks valid paths on all processors, and reports each fault as it is found. Faults do not make
 * it fail. */
bool store_verify(struct store *store, const struct strings *paths,
                  struct verification *verification, struct error *error);

void verification_free(struct verification *verification);
#define AUTO_VERIFICATION CLEANUP(verification_free) struct verification

/* Reads the whole database, and fails if it is damaged. */
bool store_check_database(struct store *store, struct error *error);

/* If the database is damaged or lost, waits until no other process uses the store and builds a new
 * one. Only paths whose closures are intact are valid afterwards, and `rebuilt` is set. No other
 * thread may use the handle meanwhile, and its temporary roots may be dropped. With `adopt`, it
 * also takes a store that shows no sign of having been kiln's. */
bool store_recover(struct store *store, bool adopt, bool *rebuilt, struct error *error);
