/* For rebuilds, some of the builder's calls are intercepted, to vary what they do: see
 * directory_order.h and clock.h. In namespaces, a second system-call filter hands them to init, and
 * all that init runs keeps to its rules. Where that cannot be, a tracer has them. */
#pragma once

#include <linux/seccomp.h>
#include <stdbool.h>
#include <sys/types.h>

#include "store/sandbox/vary/clock.h"
#include "store/trace/rule.h"

/* Whether the kernel can hand the calls to init. It takes Linux 5.6, and a container may forbid it.
 */
bool interception_is_possible(void);

/* Call before init starts. */
void interception_prepare(void);

/* Applies to this process's future children. Returns a descriptor that becomes readable when one of
 * them waits for an answer, or -1 if the kernel cannot do this. */
int interception_start(void);

/* `shift` is NULL to leave the clock alone. Returns false if a process's clock could not be moved.
 */
bool interception_answer(int listener, const struct clock_shift *shift);

/* The same work, for a tracer. */
struct interception {
    const struct clock_shift *shift;
    bool failed; /* a process's clock could not be moved */
};
void interception_add_rules(struct interception *interception, struct call_rules *rules);

/* Opens /proc/THREAD/NAME, where `name` is short. */
int interception_open(pid_t thread, const char *name, int flags);
