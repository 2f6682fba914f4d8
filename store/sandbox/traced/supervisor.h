/* The process between kiln and a build that needs more than namespaces give it on this host. It is
 * the tracer: of the builder, in the traced sandbox; or else of init and all below it, to make up
 * for a missing network namespace, or for a kernel that cannot vary a rebuild.
 *
 * Unlike init, it comes from the C library's fork, and so may allocate. */
#pragma once

#include "store/sandbox/init.h"

/* Call with every signal blocked. */
_Noreturn void supervisor_run(const struct init_task *task);
