/* The interactive evaluator. */
#pragma once

#include "src/resolve/evaluation.h"

/* Reads and runs lines from standard input until it ends, or the user quits. Mistakes in those
 * lines are reported as they happen; if the input is not a terminal, they also set the status. */
bool repl_run(struct invocation *invocation, const struct evaluation_flags *flags,
              struct error *error);
