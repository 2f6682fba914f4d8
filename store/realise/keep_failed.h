/* A private folder beside the store for what the user may want to look into: the files of failed
 * builds, and outputs that came out different. They stay until the store is collected. */
#pragma once

#include "store/local/store.h"

/* Moves a physical `tree` there, under a new name that starts with `name`. */
bool keep_failed_move(struct store *store, const char *tree, const char *name, char **kept,
                      struct error *error);
