/* Building on a Slurm cluster, with a binary cache between this machine and the nodes.
 *
 * It goes in rounds. Each plans afresh from what the store and the caches hold, and then either
 * builds here what belongs here (downloads, and small things), or submits all that it can as jobs
 * with dependencies. No state is kept, so a second run picks up wherever the first was cut off. */
#pragma once

#include "store/format/derived_path.h"
#include "store/realise/build_context.h"

/* Like realise and realise_again, on the cluster that the builders setting names. */
bool cluster_realise(const struct build_context *context, const struct derived_paths *wanted,
                     struct error *error);
bool cluster_realise_again(const struct build_context *context, const struct derived_paths *wanted,
                           struct error *error);
