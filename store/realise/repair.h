/* Replacing the contents of valid paths that were damaged on disk. */
#pragma once

#include "store/realise/build_run.h"

/* Substitutes or rebuilds each path, and carries on after a failure. The paths must be roots. */
bool repair_paths(const struct build_context *context, const struct derived_paths *damaged,
                  struct error *error);

/* For a second build with `repair` set in its context: replaces damaged outputs with its own. */
bool repair_replace_outputs(const struct build_run *run, struct error *error);
