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

/* Below, `lock_file` is the path of a NAME.lock, whose archive is NAME-pkgs.nar.zst. */

bool pin_is_present(const json_t *lock);

/* Pins the installed set in `lock`. */
bool pin_choose(json_t *lock, struct error *error);

/* Fails unless the archive holds the set that `lock` pins. */
bool pin_check_archive(const char *lock_file, const json_t *lock, struct error *error);

/* Makes sure that it does. */
bool pin_write_archive(struct invocation *invocation, const char *lock_file, const json_t *lock,
                       struct error *error);

/* Puts the pinned set into the store, as a temporary root, and gives its logical path; NULL if
 * there is no lock or no pin. */
bool pin_obtain(struct invocation *invocation, const char *lock_file, char **path,
                struct error *error);
