/* The Python packages that conda supplies. A wheel of one would shadow it, and bring needs that
 * conda has met in its own way; so uv is shown an empty wheel of that name and version instead. */
#pragma once

#include "src/project/solver/solver_run.h"

/* Adds `{conda, version, wheel}` under the name that each has in its own metadata: the conda
 * package that holds it, and the path of its empty wheel. */
bool supplied_find(const struct solver_run *run, json_t *supplied, struct error *error);

/* The name and version of each distribution in the text of a conda package's info/paths.json or
 * info/files. The version is "" if it has none. */
json_t *supplied_in_listing(const char *listing);
