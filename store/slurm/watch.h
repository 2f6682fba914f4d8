/* Sees a batch through: submits its jobs as limits allow, follows them, and retries lost ones. */
#pragma once

#include "store/slurm/batch.h"

/* With keep-going, failures are reported and counted in the cluster, and do not fail the call.
 * Unless the terminal hung up, no job is left in the queue when it returns. */
bool watch_batch(struct slurm_batch *batch, struct error *error);
