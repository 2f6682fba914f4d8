/* The package indexes of one section: the project's own, then the machine's. */
#pragma once

#include "src/project/solver/solver_run.h"

/* In order of priority. Each is an index of the section's input with its `address`, which may hold
 * a password; the machine's have no `url`. */
bool indexes_find(const struct solver_run *run, json_t **indexes, struct error *error);

/* The one at an address that uv has printed, or NULL. */
const json_t *indexes_at(const json_t *indexes, const char *printed);

/* The files of a package, as package_index_list gives them, in the indexes where uv would look. */
bool indexes_list_files(const struct solver_run *run, const json_t *indexes, const char *name,
                        json_t *files, struct error *error);

/* Adds to `versions` an array of each package's releases that are not yanked. */
bool indexes_list_versions(const struct solver_run *run, const json_t *indexes,
                           const struct strings *names, json_t *versions, struct error *error);

/* Whether uv is to take the best version of all indexes, as pip does, not the first index's. */
bool indexes_are_pooled(const struct solver_run *run);
