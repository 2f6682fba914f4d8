/* What the shells offer after the project's commands. These suit `complete` of a `struct command`,
 * and read only the lock that the line's --file chooses. */
#pragma once

#include "src/cli/command.h"

void project_complete_packages(struct invocation *line, struct strings *candidates);
void project_complete_requests(struct invocation *line, struct strings *candidates);
void project_complete_environments(struct invocation *line, struct strings *candidates);
