/* Building and running, as commands need them. */
#pragma once

#include "src/cli/command.h"

struct derived_paths;

/* Makes the paths valid, and temporary roots, by substituting or building with the invocation's
 * settings. The derivations must be in the store. It leaves no thread running and signals as they
 * were, so evaluation may call it and carry on. */
bool invocation_realise(struct invocation *invocation, const struct derived_paths *wanted,
                        struct error *error);

/* The same, and then builds each derivation once more and compares the results. */
bool invocation_realise_again(struct invocation *invocation, const struct derived_paths *wanted,
                              struct error *error);

/* Replaces the contents of valid paths, which must be roots, from a cache or by building. */
bool invocation_repair(struct invocation *invocation, const struct derived_paths *damaged,
                       struct error *error);

/* Reports what invocation_realise would fetch and build. */
bool invocation_preview(struct invocation *invocation, const struct derived_paths *wanted,
                        struct error *error);

/* Replaces this process with a program that sees the store at /nix/store, the host's GPU driver,
 * and the rest of the host as it is. Temporary roots hold while the program lives. `arguments[0]`
 * is looked up on the current PATH, and the environment is passed on as it stands. No other thread
 * may be running, except for the progress display's. Returns only on failure. */
bool invocation_execute(struct invocation *invocation, char *const *arguments, struct error *error);

/* The same with the host as it is, for a program of a real folder. */
bool invocation_execute_on_host(struct invocation *invocation, char *const *arguments,
                                struct error *error);
