/* The roots that keep each project's last shell. They are in the store's state, so that entering a
 * shell writes nothing to the project: STATE/gcroots/projects/PATH/OF/kiln.nix/#ATTRIBUTE. */
#pragma once

#include "store/local/store.h"

/* `file` is absolute. Replaces the root that this attribute had. */
bool project_root_set(struct store *store, const char *file, const char *attribute,
                      const char *path, struct error *error);

bool project_root_holds(struct store *store, const char *file, const char *attribute,
                        const char *path);

/* Drops the roots of the projects that are gone. For the start of a collection. */
bool project_roots_prune(struct store *store, struct error *error);
