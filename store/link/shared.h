/* The shared folder, ROOT/nix/real, has the real form of each store path that environments use but
 * do not hold: a compiler, CMake, a solver. A description of an environment is linked there, and
 * any other path is copied and relocated. Each lasts as long as its store path. */
#pragma once

#include "store/local/store.h"

/* Where a logical path, or a file below one, has its real form. For the caller to free. */
char *shared_path(const struct store *store, const char *path);

/* Where the records of linking it are kept. For the caller to free. */
char *shared_records(const struct store *store, const char *path);

/* Gives a name for the real form that has at most `limit` bytes, making a short link if need be.
 * Leaves NULL if the store's root is too long for that. */
bool shared_short_name(const struct store *store, const char *path, size_t limit, char **name,
                       struct error *error);

/* Removes what belongs to paths that are no longer valid. */
bool shared_prune(struct store *store, struct error *error);
