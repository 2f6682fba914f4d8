/* Taking files out of the store's directory, private to this folder. Remains are files there under
 * the name of a path that is not valid. */
#pragma once

#include "store/local/commit.h"

/* Moves a file or tree into `trash` in one step, or deletes it. It is no error if nothing is there.
 * The caller sees to it that nobody else works on that path. */
bool invalid_paths_evict(struct store *store, const char *path, const struct staging *trash,
                         struct error *error);

/* Removes those of `paths` that are remains and no temporary root, and appends them to `removed`
 * unless that is NULL. */
bool invalid_paths_remove(struct store *store, const struct strings *paths, struct strings *removed,
                          struct error *error);
