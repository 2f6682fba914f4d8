/* Runs a shell in a sandbox for the user. It gets a terminal of its own, to and from which kiln
 * copies, so that nothing in the sandbox holds the user's. */
#pragma once

#include "store/sandbox/sandbox.h"

/* Whether the shell will have a terminal. Otherwise it reads kiln's standard input. */
bool console_has_terminal(void);

/* As sandbox_run, in a directory where a builder has run before, and with no time limit. What that
 * builder wrote stays. Call it when no other thread uses the terminal. */
bool console_run(struct sandbox sandbox, struct sandbox_outcome *outcome, struct error *error);
