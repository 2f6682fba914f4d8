/* A private folder beside the store for what the user may want to look into: the files of failed
 * builds, and outputs that came out different. They stay until the store is collected. */
#pragma once

#include "store/local/commit.h"
#include "store/realise/build_context.h"

/* Moves a physical `tree` there, under a new name that starts with `name`. */
bool keep_failed_move(struct store *store, const char *tree, const char *name, char **kept,
                      struct error *error);

/* Keeps the directory of a failed build, there or in its build-dir, and tells the user where. */
void keep_failed_build(const struct build_context *context, const struct staging *work,
                       bool in_build_dir, const char *name);
