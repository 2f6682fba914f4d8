/* A flake's `nixConfig`. With a cache and a key of its choosing, a flake could put anything in the
 * store, so none of it counts without the user's consent. */
#pragma once

#include "lang/eval/value.h"
#include "src/cli/command.h"

/* Applies the set, which may be NULL, if accept-flake-config is on; else says what it would do. */
void flake_settings_consider(struct invocation *invocation, value settings);
