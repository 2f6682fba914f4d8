/* Packages of the registries for one shell, with no project. Each list of requests is locked once,
 * in the user's cache, and again only with --refresh. */
#pragma once

#include "src/project/solver/solver.h"
#include "src/resolve/evaluation.h"

struct one_off_flags {
    bool registries[REGISTRY_COUNT];
    struct solver_flags solver;
};

/* For a FLAG_GROUP over a `struct one_off_flags`. */
extern const struct flag one_off_flags_table[];

bool one_off_is_chosen(const struct one_off_flags *flags);

/* Whether the operands could be conda's packages, and none is an attribute of the flags' subject.
 */
bool one_off_fits(struct invocation *invocation, const struct evaluation_flags *flags);

/* Locks the operands, and gives a Nix file whose `default` is their prefix. */
bool one_off_lock(struct invocation *invocation, const struct one_off_flags *flags, char **file,
                  struct error *error);
