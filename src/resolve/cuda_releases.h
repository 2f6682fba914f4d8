/* The CUDA releases of kiln's own package set, and which of them suits a machine. */
#pragma once

#include "src/cli/command.h"
#include "store/gpu/driver_probe.h"
#include "store/util/json.h"

/* "12.4" is 12040, as the driver counts. Any other text is 0. */
int cuda_release_number(const char *release);

/* An object from each release, oldest first, to the array of the targets that its nvcc knows. */
bool cuda_releases_list(struct invocation *invocation, json_t **releases, struct error *error);

/* The newest that the driver runs and that knows all of its GPUs; failing that, the newest that it
 * runs; failing that, NULL. */
const char *cuda_release_for(const json_t *releases, const struct driver_report *report);
