/* Has the kernel keep a traced builder to its mounts, whatever it does to mislead the tracer. Newer
 * kernels keep its signals and sockets within the build too. */
#pragma once

#include "store/trace/mounts.h"
#include "store/trace/rule.h"
#include "store/util/error.h"

bool landlock_is_available(void);

/* Refuses what this kernel's Landlock would miss. They go before the rules of path_calls.h. */
void landlock_add_rules(struct call_rules *rules);

/* Binds this process and its descendants. `also_readable` is one more directory. With `network`,
 * the host's abstract sockets stay in reach. */
bool landlock_restrict(const struct mounts *mounts, const char *also_readable, bool network,
                       struct error *error);
