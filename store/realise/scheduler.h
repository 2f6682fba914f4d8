/* Runs the jobs of a plan side by side, those with the longest chain behind them first. */
#pragma once

#include "store/realise/plan.h"

/* It fetches the plan's substitutes meanwhile. If some cannot be had it clears `*all_fetched`, and
 * leaves out the jobs that need them. Call interrupt_catch first. It leaves no thread running. */
bool scheduler_run(const struct build_context *context, struct build_plan *plan, bool *all_fetched,
                   struct error *error);
