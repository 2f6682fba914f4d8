/* Entering an environment: running a command in it, or the user's own shell. */
#pragma once

#include "src/cli/command.h"
#include "src/shell/environment.h"

struct entry_flags {
    struct strings command; /* --command */
    struct strings kept;    /* --keep */
    struct strings unset;   /* --unset */
    struct strings set;     /* a name, then its value */
    bool ignore_environment;
};

/* For a FLAG_GROUP over a `struct entry_flags`. */
extern const struct flag entry_flags_table[];

/* These replace the process, and return only on failure. The second runs phases of a package. */
bool shell_enter(struct invocation *invocation, const struct entry_flags *flags,
                 struct shell_environment *environment, struct error *error);
bool shell_run_phases(struct invocation *invocation, const struct entry_flags *flags,
                      struct shell_environment *environment, const struct strings *phases,
                      struct error *error);
