/* The store paths that a command's operands and flags choose. Nothing is built. */
#pragma once

#include "src/resolve/evaluation.h"

struct path_choice {
    bool all;
    bool recursive;
    bool derivation;
    bool standard_input;
    struct evaluation_flags evaluation;
};

/* For a FLAG_GROUP over a `struct path_choice`. */
extern const struct flag path_choice_table[];

/* Appends them without repeats: a closure with references first, the whole store in order of name,
 * and anything else as typed, in which case it need not be valid. The store is open afterwards. */
bool invocation_chosen_paths(struct invocation *invocation, const struct path_choice *choice,
                             struct strings *paths, struct error *error);

/* The one path that an operand stands for. */
bool invocation_chosen_path(struct invocation *invocation, const struct evaluation_flags *flags,
                            const char *operand, bool derivation, char **path, struct error *error);
