/* Has the kernel keep a traced builder to its mounts, whatever it does to mislead the tracer. Newer
 * kernels keep its signals and sockets within the build too. */
#pragma once

#include "store/trace/mounts.h"
#include "store/util/error.h"

bool landlock_is_available(void);

/* Binds this process and its descendants. `also_readable` is one more directory. With `network`,
 * the host's abstract sockets stay in reach. */
bool landlock_restrict(const struct mounts *mounts, const char *also_readable, bool network,
                       struct error *error);
