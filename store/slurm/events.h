/* Follows a job's output, so that it shows and is logged as a local build would be. */
#pragma once

#include "store/slurm/batch.h"

/* Reads what is new. Fails with the job's own error if it reports one. */
bool events_read(const struct slurm_batch *batch, struct assignment *assignment,
                 struct error *error);
