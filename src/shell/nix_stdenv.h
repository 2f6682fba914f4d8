/* The build environment of a derivation that kiln's stdenv did not make, and that therefore does
 * not describe its own. */
#pragma once

#include "src/cli/command.h"

/* Makes the derivation's inputs valid, and adds a description of a shell to the store: the
 * derivation's variables and, as in nix-shell, what its "$stdenv/setup" does. */
bool shell_describe_nix_stdenv(struct invocation *invocation, const char *derivation, char **path,
                               struct error *error);
