/* Making paths valid, from caches where possible and otherwise by building. What is wanted becomes
 * a temporary root. Call interrupt_catch first. */
#pragma once

#include "store/realise/plan.h"

bool realise(const struct build_context *context, const struct derived_paths *wanted,
             struct error *error);

/* Realises the outputs, then builds their derivations once more under other conditions, and fails
 * unless the results are bit-identical. */
bool realise_again(const struct build_context *context, const struct derived_paths *wanted,
                   struct error *error);

/* Finds what `realise` would do. It fetches nothing but missing .drv files. */
bool realise_preview(const struct build_context *context, const struct derived_paths *wanted,
                     struct build_plan *plan, struct error *error);
