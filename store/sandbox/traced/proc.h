/* A traced build's /proc is the host's, read-only, without other processes and without the network.
 * The files that would name places on the host are written anew whenever they are opened. */
#pragma once

#include "store/trace/tracer.h"

struct traced_proc {
    char listing[PATH_MAX];   /* the directory under the mount, which stands in when it is listed */
    char generated[PATH_MAX]; /* where the files are written */
};

void traced_proc_mount(struct traced_proc *proc, struct tracer *tracer, const char *listing,
                       const char *generated);
