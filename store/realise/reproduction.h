/* Compares what a second build made with what the store holds. */
#pragma once

#include "store/realise/build_run.h"

/* Waits, if need be, until the files of a second build will bear other times than the first's. */
bool reproduction_await_tick(const struct build_run *run, struct error *error);

/* Records and reports the verdict on each output that is valid. If one differs, the second version
 * is kept, and the error says how the two differ. */
bool reproduction_judge(const struct build_run *run, struct error *error);
