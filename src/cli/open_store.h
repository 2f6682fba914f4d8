/* The store that a command works on. */
#pragma once

#include "src/cli/command.h"
#include "store/local/store.h"

/* The same handle on every call, closed when the command ends. It costs nothing until it is used.
 */
bool invocation_store(struct invocation *invocation, struct store **store, struct error *error);
