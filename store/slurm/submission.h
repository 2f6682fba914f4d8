/* Turns an assignment into an order, a script and sbatch's options. */
#pragma once

#include "store/slurm/batch.h"

/* What it needs must be submitted or done. Sets its id. Fails as slurm_submit does. */
bool submission_send(const struct slurm_batch *batch, struct assignment *assignment,
                     struct error *error);
