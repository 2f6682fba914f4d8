/* References as the command line takes them, where a plain path means the flake that it is in. */
#pragma once

#include "lang/eval/value.h"

/* A path leads to the nearest flake.nix at or above it, and to that flake's Git repository if it is
 * in one. Any other relative path is made absolute. */
value location_parse(const char *typed);

/* The same for the new place of an input, which need not have a flake.nix. */
value location_parse_input(const char *typed);
