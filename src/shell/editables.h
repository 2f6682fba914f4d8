/* Packages that an environment imports from folders of the project. Only a package's build back end
 * knows how, so this is done by a script in the environment, after it is linked. */
#pragma once

#include "src/shell/environment.h"
#include "src/shell/installation.h"

/* Before linking anew, so that a package that takes the place of one keeps its files. */
void editables_remove(const char *prefix);

/* Does nothing if they are in place, unless `verify`. The installation must have its state. */
bool editables_install(struct invocation *invocation, const struct installation *installation,
                       const struct shell_environment *environment, bool verify,
                       struct error *error);
