/* A flake as the subject of a command. For the `body` of an evaluation_run. */
#pragma once

#include "lang/flake/flake.h"
#include "src/resolve/installable.h"

/* Opens and locks the flake that the user typed, as the flags and settings say. Of `options`, the
 * updates count, and a mode of LOCK_MUST_WRITE. */
struct flake flake_subject(struct invocation *invocation, const struct evaluation_flags *flags,
                           const char *reference, struct lock_options options);

/* The set that its `outputs` gives. */
value flake_outputs(const struct flake *flake);

struct flake_selection {
    value outputs;
    const char *attribute_path; /* from those */
    const char *label;          /* REFERENCE#ATTRIBUTE */
};

/* Finds what an operand names, in the outputs that suit the purpose. */
struct flake_selection flake_select(struct invocation *invocation,
                                    const struct evaluation_flags *flags, const char *operand,
                                    enum installable_purpose purpose);

/* Not for a `body`: runs one for a `kiln flake` command, with the flake of its only operand. */
bool flake_command_run(struct invocation *invocation, const struct evaluation_flags *flags,
                       void (*body)(const struct flake *flake, void *data), void *data,
                       struct error *error);

/* Likewise, for `kiln flake lock` and `update`. With `updates`, those inputs are locked anew, or
 * all if it is empty. */
bool flake_command_lock(struct invocation *invocation, const struct evaluation_flags *flags,
                        const char *reference, const struct strings *updates, struct error *error);

/* For a FLAG_GROUP over the `struct evaluation_flags` of those commands. */
extern const struct flag flake_command_flags_table[];
