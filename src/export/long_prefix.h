/* conda can replace a path in a binary file only by one that is no longer, and a store path is
 * shorter than many an environment's. So such a package is built once more, under a long name.
 * Private to this folder. */
#pragma once

#include "src/export/job.h"

/* The length of the store paths that gives. */
enum { LONG_PREFIX = 200 };

/* Whether the job's package can be built so, and has not been. */
bool long_prefix_is_possible(const struct export_job *job);

/* Builds it so, and exports that in the job's stead. */
bool long_prefix_export(const struct export_job *job, struct error *error);
