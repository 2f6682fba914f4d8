/* What a Slurm job does: substitutes inputs into a store on its node, builds, and publishes. */
#pragma once

#include "store/fetch/settings.h"
#include "store/util/error.h"

/* Carries out the order in `file`, and prints the events of protocol.h, a failure among them.
 * Call interrupt_catch first. */
bool slurm_work(const char *file, const struct fetch_settings *fetch_settings, struct error *error);
