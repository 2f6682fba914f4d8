/* A quicker way to the tracer, for the rules that ask for it. Since Linux 5.0 a filter can queue a
 * call for another process to answer, and since 6.6 the two then take turns on one processor, which
 * costs a fraction of a ptrace stop. Such a call cannot be changed, so it is only an addition: a
 * second filter, which outranks the first, and without which all still works. */
#pragma once

#include "store/trace/tracer.h"

/* In the process that is to be traced: installs the filter if it can, and sends one byte over
 * `socket`, with the filter's queue. It must make no quick call until the tracer serves. */
bool quick_offer(const struct tracer *tracer, int socket);

/* In the tracer: receives the byte, and the queue if there is one. */
bool quick_accept(struct tracer *tracer, int socket);

/* Takes one call from the queue. */
void quick_serve(struct tracer *tracer);

/* Call when the thread has stopped for anything but a system call or an event. */
void quick_restart(struct system_call *call);

/* A quick `openat` that its handler leaves unanswered comes again by ptrace, with this among its
 * flags. The kernel ignores it. */
enum { QUICK_DIVERTED = 0x40000000 };
