/* The rules that outputs must keep: no cycle among them, and whatever the derivation says of their
 * references, requisites and sizes. A breach is explained down to the file that causes it. */
#pragma once

#include "store/realise/build_run.h"

/* The outputs must have been examined. */
bool checks_apply(const struct build_run *run, struct error *error);
