/* Looking packages up in the registries, through the channels and indexes of the nearest project.
 */
#pragma once

#include "src/project/solver/solver.h"

struct registry_search_flags {
    bool registries[REGISTRY_COUNT];
    struct solver_flags solver;
};

/* For a FLAG_GROUP over a `struct registry_search_flags`. */
extern const struct flag registry_search_flags_table[];

bool registry_search_is_wanted(const struct registry_search_flags *flags);

/* Prints the packages that have one of the invocation's operands in their names. */
bool registry_search(struct invocation *invocation, const struct registry_search_flags *flags,
                     bool json, struct error *error);
