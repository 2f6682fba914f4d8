/* What a command downloads, substitutes and builds with. */
#pragma once

#include "src/cli/command.h"
#include "store/realise/build_context.h"

/* The same one on every call, so that connections are reused and a cache that is down is tried only
 * once. It costs nothing until it is used. */
bool invocation_build_context(struct invocation *invocation, const struct build_context **context,
                              struct error *error);
