/* Taking files out of the store's directory, private to this folder. A kill or a failure can leave
 * files there under the name of a path that is not valid. */
#pragma once

#include "store/local/commit.h"

/* Moves a file or tree into `trash` in one step, or deletes it. It is no error if nothing is there.
 * The caller sees to it that nobody else works on that path. */
bool invalid_paths_evict(struct store *store, const char *path, const struct staging *trash,
                         struct error *error);

/* Removes the files of those of `paths` that are neither valid nor a temporary root, and appends
 * those paths to `removed` unless that is NULL. */
bool invalid_paths_remove(struct store *store, const struct strings *paths, struct strings *removed,
                          struct error *error);
