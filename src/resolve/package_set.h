/* Which package set <kiln> stands for: the one that a project pins, else the installed one. */
#pragma once

#include "src/cli/command.h"
#include "store/util/error.h"
#include "store/util/json.h"

/* PREFIX/share/kiln/pkgs for PREFIX/bin/kiln, or a checkout's pkgs for its build/kiln. */
bool package_set_installed(char **directory, struct error *error);

/* The pin of kiln's own package set in a project's lock, which is what keeps the project's store
 * paths when kiln is upgraded. The lock has the set's hash, and a small archive beside it has the
 * set, so that a project depends on no server for it. */

#define PIN_ARCHIVE "kiln-pkgs.nar.zst"

/* The name that `lock --update` knows the package set by. */
#define PIN_NAME "kiln"

bool pin_is_present(const json_t *lock);

/* Pins the installed set in `lock`, unless it has a pin and `update` is false, and makes sure that
 * `folder` holds the archive of the pinned set. */
bool pin_record(struct invocation *invocation, const char *folder, bool update, json_t *lock,
                struct error *error);

/* Puts the set that the lock in `folder` pins into the store, as a temporary root, and gives its
 * logical path; NULL if there is no lock or no pin. */
bool pin_obtain(struct invocation *invocation, const char *folder, char **path,
                struct error *error);
