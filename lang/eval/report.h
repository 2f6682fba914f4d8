/* Showing a failure to the user. */
#pragma once

#include "lang/eval/failure.h"

/* The message, the user's own line with a caret, and as much of the trace as the evaluator's
 * options ask for; of a `throw` that gives a hint, only the message. The text is collected memory,
 * with no "error: " before it and no newline after.
 */
const char *failure_report(const struct failure *failure);
