/* The variables of a linked environment. conda's packages set theirs in scripts, which conda runs
 * at every entry. They run once here, and what they did is recorded. */
#pragma once

#include "store/link/layout.h"

/* The description of a shell, as doc/shells.md has it, but for what the scripts add. It can add to
 * the layout's shared paths. */
json_t *activation_describe(struct layout *layout);

/* Adds the scripts' effect. The prefix must be linked. */
bool activation_run(struct layout *layout, json_t *shell, struct error *error);

/* Leaves, among the records, the variables that point into the prefix, each as NAME=VALUE and a
 * NUL. pkgs/binaries/kiln_activation.py reads them. */
bool activation_save(const struct layout *layout, const json_t *shell, const char *records,
                     struct error *error);
