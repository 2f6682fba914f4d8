/* Telling which operands name a flake, without evaluating. One is REFERENCE or REFERENCE#ATTRIBUTE.
 * A bare name never is one: that is an attribute of kiln.nix, or a package. */
#pragma once

#include "src/resolve/evaluation.h"

/* "", "." and ".#NAME" do only where there is a flake.nix, and no kiln.nix. */
bool operand_is_flake(const struct evaluation_flags *flags, const char *operand);

/* How many do. No operands count as one that is empty. */
size_t operands_count_flakes(const struct evaluation_flags *flags, const struct strings *operands);

/* The flake.nix that a plain path leads to, for the caller to free; else NULL. `*in_git` is whether
 * it is in a Git repository, so that untracked files beside it are no part of it. */
char *operand_flake_file(const char *operand, bool *in_git);
