/* The store on this machine's disk: opening it, and asking about it.
 *
 * Paths are logical ("/nix/store/HASH-NAME") unless called physical. A path is valid once it is
 * registered; its contents are then complete and durable, and its references are valid. It stays so
 * only while a root holds it: see roots.h.
 *
 * Any number of threads may share a handle, and any number of processes a store. Readers do not
 * wait for writers. A forked child must not use its parent's handle. */
#pragma once

#include "store/format/path_info.h"
#include "store/format/store_path.h"
#include "store/local/settings.h"
#include "store/util/reporter.h"

struct store;

/* Touches no file: the store is opened, or created, by the first call that needs it. `reporter` may
 * be NULL. */
bool store_open(const struct store_settings *settings, struct reporter *reporter,
                struct store **store, struct error *error);

/* Drops this handle's temporary roots and staging directories. */
void store_close(struct store **store);
#define AUTO_STORE CLEANUP(store_close) struct store

/* Makes sure that the directories below exist and are kiln's. Every other call that needs them does
 * so itself. */
bool store_prepare(struct store *store, struct error *error);

/* For a forked child whose work its parent can do without. Any later call that needs the store
 * itself, and not only its names, ends the child at once. */
void store_disown(struct store *store);

/* Physical and absolute. They live as long as the handle. */
const char *store_root(const struct store *store);
const char *store_directory(const struct store *store);       /* ROOT/nix/store */
const char *store_state_directory(const struct store *store); /* ROOT/nix/var/kiln */

/* In the state directory, for builds to write and for the collector to clear: the log of each
 * derivation, under its base name and the suffix, and whatever is kept for the user to look at. */
#define STORE_LOGS "log"
#define STORE_LOG_SUFFIX ".zst"
#define STORE_KEPT "kept"

/* Where a logical path, or a file below one, is on disk. For the caller to free. */
char *store_physical_path(const struct store *store, const char *path);

/* Follows every link in a logical path, as a program would that sees this store at /nix/store and
 * the machine's own files around it. `*real` is logical too, and its last component may be missing.
 */
bool store_follow_links(const struct store *store, const char *path, char **real,
                        struct error *error);

/* The store path that a user means: a logical or physical path, a file below one, or a chain of
 * links such as "./result" that leads there. It need not be valid. */
bool store_resolve(struct store *store, const char *typed, char **path, struct error *error);

bool store_is_valid(struct store *store, const char *path, bool *valid, struct error *error);

/* Adds those of `paths` that are not valid to `invalid`, in the same order. */
bool store_select_invalid(struct store *store, const struct strings *paths, struct strings *invalid,
                          struct error *error);

/* Whether something is on the disk for each of them. Cleaners of scratch space delete old files. */
bool store_has_files(const struct store *store, const struct strings *paths);

/* If `found` is NULL, a path that is not valid is an error. */
bool store_query(struct store *store, const char *path, struct path_info *info, bool *found,
                 struct error *error);

/* Adds valid `paths`, and all that they refer to directly or not, to the set `closure`. */
bool store_closure(struct store *store, const struct strings *paths, struct strings *closure,
                   struct error *error);

/* The same closure in full, references before their referrers. */
bool store_query_closure(struct store *store, const struct strings *paths, struct path_infos *infos,
                         struct error *error);

/* Gives, for each of `paths`, the sum of the NAR sizes in its closure; 0 if it is not valid. */
bool store_closure_sizes(struct store *store, const struct strings *paths, uint64_t *sizes,
                         struct error *error);

/* Adds every valid path to the set `paths`. */
bool store_list(struct store *store, struct strings *paths, struct error *error);

/* Orders valid paths as they were registered, the oldest first. */
bool store_sort_by_age(struct store *store, struct strings *paths, struct error *error);

/* Appends the derivations that built valid paths of one package, the most recent first. `name` is a
 * derivation's name, whose version is ignored: "hello-2.1" also finds "hello-1.0.drv". The .drv
 * files themselves need not be valid. */
bool store_earlier_builds(struct store *store, const char *name, struct strings *derivations,
                          struct error *error);
