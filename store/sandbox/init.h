/* The process between kiln and a builder, which is process 1 of a sandbox. It furnishes the
 * namespaces, starts the builder, reaps orphans, and takes every process with it when it ends.
 *
 * It is a copy of a threaded process, so it makes system calls only: no allocation, no locks. */
#pragma once

#include <linux/filter.h>

#include "store/namespace/setup.h"
#include "store/sandbox/sandbox.h"

struct init_task {
    const struct sandbox *sandbox;
    const struct setup *setup;
    const struct sock_fprog *filter; /* NULL if the builder is unconfined */
    const struct clock_shift *shift; /* NULL to leave the clock alone */
    int output;                      /* the pipe for the builder's streams */
    int channel; /* a socket to kiln: one init_report goes out, and end of file means stop */
};

struct init_report {
    size_t failed_step;      /* of the setup; its count if none failed */
    const char *failed_work; /* a literal, so valid in kiln too; NULL if nothing else failed */
    int code;                /* the errno of either failure */
    struct sandbox_outcome outcome;
};

/* Call with every signal blocked. */
_Noreturn void init_run(const struct init_task *task);
