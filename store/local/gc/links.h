/* The collector's view of the roots that store_add_root made, private to this folder. */
#pragma once

#include "store/local/gc/collect.h"

/* With `prune`, it forgets links that are gone; the gate must be closed then. */
bool links_each_root(struct store *store, bool prune, store_root_visitor *visit, void *context,
                     struct error *error);
