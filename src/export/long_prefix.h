/* conda can replace a path in a binary file only by one that is no longer, and a store path is
 * shorter than many an environment's. So such a package is built once more, under a long name,
 * and is told of its dependencies by paths that slashes have lengthened. Private to this folder. */
#pragma once

#include "src/export/job.h"

/* The length of those paths. */
enum { LONG_PREFIX = 200 };

/* Whether the job's package can be built so, and has not been. */
bool long_prefix_is_possible(const struct export_job *job);

/* Builds it so, and exports that in the job's stead. `paths` are those to lengthen. */
bool long_prefix_export(const struct export_job *job, const struct strings *paths,
                        struct error *error);

/* How much of the text, which starts with the store path, stands for it. */
size_t long_prefix_measure(struct slice text, const char *path);
