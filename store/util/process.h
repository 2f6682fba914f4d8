/* Running a host program, such as git or a solver, and collecting what it prints. Builds do not
 * come this way: see store/sandbox. */
#pragma once

#include <sys/types.h>

#include "store/util/stream.h"

/* Looks in on a program about once a second. Failing kills it. */
struct process_watch {
    bool (*check)(struct process_watch *watch, pid_t child, struct error *error);
};

struct process {
    const char *const *arguments;   /* ends in NULL; the first is looked up on PATH; no shell */
    const char *const *environment; /* NULL inherits ours */
    struct slice input;             /* all of its standard input */
    struct sink *output;            /* NULL inherits our standard output */
    struct sink *diagnostics;       /* NULL inherits our standard error */
    struct process_watch *watch;    /* may be NULL */
    uint64_t
        idle_limit; /* seconds in which it and its children read and write nothing; 0 is none */
};

/* Waits for the program, which is killed if kiln dies. `status` is its exit status, or 128 plus the
 * signal that killed it. If there is no such program, `error->system_code` is ENOENT, and if it
 * was idle for too long, ETIMEDOUT. */
bool process_run(const struct process *process, int *status, struct error *error);

/* Appends standard output, up to 1 GiB, to `output`. An exit status other than 0 is an error,
 * whose message holds what the program wrote to standard error. */
bool process_capture(struct process process, struct buffer *output, struct error *error);
