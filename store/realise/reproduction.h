/* Compares what a second build made with what the store holds. */
#pragma once

#include "store/realise/build_run.h"

/* Waits, if need be, until the files of a second build will bear other times than the first's. */
bool reproduction_await_tick(const struct build_run *run, struct error *error);

/* The kind of sandbox that the first build did not use. If that is not known, as of a download, it
 * is taken to have used namespaces. */
bool reproduction_choose_other_sandbox(const struct build_run *run, enum sandbox_choice *choice,
                                       struct error *error);

/* Records and reports the verdict on each output that is valid. If one differs, the second version
 * is kept, and the error says how the two differ. */
bool reproduction_judge(const struct build_run *run, struct error *error);
