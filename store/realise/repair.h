/* Replacing the contents of valid paths that were damaged on disk. */
#pragma once

#include "store/realise/build_run.h"

/* Substitutes or rebuilds each path, and carries on after a failure. The paths must be roots. */
bool repair_paths(const struct build_context *context, const struct derived_paths *damaged,
                  struct error *error);

/* For a second build in a build context that repairs: puts its outputs in place of damaged outputs.
 */
bool repair_replace_outputs(const struct build_run *run, struct error *error);
