/* Runs the jobs of a plan side by side, those with the longest chain behind them first. */
#pragma once

#include "store/realise/plan.h"

/* The plan's substitutes must be valid. Call interrupt_catch first. It leaves no thread running. */
bool scheduler_run(const struct build_context *context, struct build_plan *plan,
                   struct error *error);
