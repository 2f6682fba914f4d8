/* Roots: what keeps a path, and its closure, from the collector. */
#pragma once

#include "store/local/gc/collect.h"
#include "store/local/store.h"

/* Holds paths until the handle is closed or the process ends. They need not be valid yet. Add the
 * root first and check validity second: a path found valid then stays valid. */
bool store_add_temporary_root(struct store *store, const char *path, struct error *error);
bool store_add_temporary_roots(struct store *store, const struct strings *paths,
                               struct error *error);

/* Call just before `exec`, and do not close the handle. The temporary roots then hold for as long
 * as this process lives, or any descendant that keeps the descriptor that it inherits. */
bool store_keep_roots_after_exec(struct store *store, struct error *error);

/* Makes `link` (such as "./result") point at the physical place of a valid path, and holds the path
 * for as long as the link stays. It replaces an earlier link into a store, and nothing else. A link
 * below ROOT/nix/var/kiln/gcroots is a root by its place; any other is recorded there. */
bool store_add_root(struct store *store, const char *link, const char *path, struct error *error);

/* The collector's view of the roots that store_add_root made, private to this folder. */

/* With `prune`, it forgets links that are gone; the gate must be closed then. */
bool links_each_root(struct store *store, bool prune, store_root_visitor *visit, void *context,
                     struct error *error);
