/* A traced build's /dev/pts is the host's, without the terminals that the build has not made. */
#pragma once

#include "store/trace/tracer.h"

struct traced_terminals {
    char listing[PATH_MAX]; /* the directory under the mount, which stands in when it is listed */
    struct map own;         /* their paths */
};

void traced_terminals_mount(struct traced_terminals *terminals, struct tracer *tracer,
                            const char *listing);
