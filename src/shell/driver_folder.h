/* The setting `driver-path`, for programs that run on the host's loader. Its folders may hold any
 * other library, so what goes on LD_LIBRARY_PATH is a folder of links to the driver's alone. */
#pragma once

#include "src/cli/invocation.h"
#include "src/shell/environment.h"

/* Does nothing for the view of the store, which exposes the driver itself. With the `prefix` of an
 * installed environment, which may be NULL, the choice is also left there for its Python. The
 * programs can run without the driver, so a failure is a warning. */
void driver_folder_offer(struct invocation *invocation, const char *prefix,
                         struct shell_environment *environment);
