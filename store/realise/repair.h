/* Replacing the contents of valid paths that were damaged on disk. */
#pragma once

#include "store/realise/build_run.h"

/* Substitutes or rebuilds each path, and carries on after a failure. The paths must be roots. */
bool repair_paths(const struct workshop *workshop, const struct derived_paths *damaged,
                  struct error *error);

/* For a second build in a workshop that repairs: puts its products in place of damaged outputs. */
bool repair_replace_outputs(const struct attempt *attempt, struct error *error);
