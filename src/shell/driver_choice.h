/* A project's `requests.byDriver`: which environment suits this machine's GPU driver. */
#pragma once

#include "src/cli/command.h"

/* The first that suits, by the lock beside `project_file`; NULL if that is the default one, or
 * there is no choice to make. For the caller to free. */
bool driver_choose_environment(struct invocation *invocation, const char *project_file, char **name,
                               struct error *error);
