/* The process between kiln and a builder, which is process 1 of a sandbox's namespaces. It
 * furnishes them, starts the builder, reaps orphans, and takes every process with it when it ends.
 *
 * It is a copy of a threaded process, so it makes system calls only: no allocation, no locks. */
#pragma once

#include <linux/filter.h>

#include "store/namespace/setup.h"
#include "store/sandbox/layout.h"
#include "store/sandbox/method.h"

struct init_task {
    const struct sandbox *sandbox;
    struct method method;
    const struct sandbox_layout *layout; /* empty if the builder is unconfined */
    const struct setup *setup;           /* empty if the method is traced */
    int namespaces;                      /* CLONE_* */
    const struct sock_fprog *filter;     /* NULL if the builder is unconfined */
    const struct clock_shift *shift;     /* NULL to leave the clock alone */
    bool has_tracer;                     /* which then makes a rebuild's variations */
    bool traces_sockets;
    int output;  /* the pipe for the builder's streams */
    int channel; /* a socket to kiln: an init_report goes out, and end of file means stop */
};

/* `{0}` is a builder that succeeded. */
struct init_report {
    const struct setup_step *failed_step; /* these two are valid in kiln too */
    const char *failed_work;
    int code;          /* the errno of a failure */
    char message[512]; /* an error of the supervisor's */
    char hint[512];
    enum refusal refusal;
    struct sandbox_outcome outcome;
};

/* Call with every signal blocked. Returns init's id, or -1 with `errno` set. */
pid_t init_start(const struct init_task *task);

/* The supervisor of traced/supervisor.h shares these steps. */

enum { INIT_CHANNEL = 3 };

/* Leaves the output on 1 and 2, the channel on INIT_CHANNEL, and nothing else of kiln's. Orphans
 * become this process's children. */
bool init_detach(const struct init_task *task, const char *name);

/* Resets what a process inherits and a build could notice. */
bool init_forget_the_caller(const struct sandbox *sandbox);

/* Gives the builder fewer processors. */
void init_vary_processors(void);

/* Becomes the builder, or returns the errno of `execve`. */
int init_exec(const struct sandbox *sandbox);

void init_send(const struct init_report *report);
