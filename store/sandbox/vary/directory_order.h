/* Makes directories list in another order, for rebuilds. A file system's order is arbitrary but
 * stable, so a second build on the same disk would never show a dependence on it. */
#pragma once

#include <linux/seccomp.h>

#include "store/trace/call.h"

/* Answers a getdents64: reads the directory on the caller's behalf, and reverses the entries. */
void directory_order_answer(int listener, const struct seccomp_notif *request);

/* The same for a tracer, which reverses what the kernel has written. */
void directory_order_handle(struct system_call *call);
