/* From the operands of `develop` and `print-dev-env` to an environment. */
#pragma once

#include "src/resolve/evaluation.h"
#include "src/shell/environment.h"

/* Evaluates and builds unless the evaluation cache knows the answer. The environment becomes a
 * temporary root, and the root of its project. A package's environment has its `src` and `patches`
 * only `with_source`, since the source may be the project itself. */
bool development_obtain(struct invocation *invocation, const struct evaluation_flags *flags,
                        bool with_source, struct shell_environment *environment,
                        struct error *error);
