/* For rebuilds, a second system-call filter hands some of the builder's calls to the sandbox's
 * init, which varies what they do: see directory_order.h and clock.h. All of this keeps to init's
 * rules. */
#pragma once

#include <linux/seccomp.h>
#include <stdbool.h>
#include <sys/types.h>

#include "store/sandbox/vary/clock.h"

/* The filter binds init too. Its own getdents64 carries this as a fourth argument, and passes. */
enum { INTERCEPTION_PASS = 0x6b696c6e };

/* Applies to this process's future children. Returns a descriptor that becomes readable when one of
 * them waits for an answer, or -1 if the kernel cannot do this: it takes Linux 5.6. */
int interception_start(void);

/* `shift` is NULL to leave the clock alone. Returns false if a process's clock could not be moved.
 */
bool interception_answer(int listener, const struct clock_shift *shift);

/* Opens /proc/THREAD/NAME, where `name` is short. */
int interception_open(const struct seccomp_notif *request, const char *name, int flags);
