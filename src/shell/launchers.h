/* Programs that start an environment's tools from outside. A process that is already running, such
 * as a shell under direnv or an editor, cannot be given the store at /nix/store. A launcher is a
 * small script that runs the tool of its name through `kiln shell`, which can. */
#pragma once

#include "src/shell/environment.h"

/* Gives a directory in the user's cache that has a launcher for each program on the environment's
 * PATH. What is missing from it is made. */
bool launchers_provide(struct store *store, const struct shell_environment *environment,
                       char **directory, struct error *error);

/* Adds them to PATH, and has variables such as CC name the launcher in place of the tool. */
void launchers_use(struct shell_environment *environment, const char *directory);
