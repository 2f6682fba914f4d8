/* The rules that outputs must keep: no cycle among them, and whatever the derivation says of their
 * references, requisites and sizes. A breach is explained down to the file that causes it. */
#pragma once

#include "store/realise/build_run.h"

/* The products must have been examined. */
bool checks_apply(const struct attempt *attempt, struct error *error);
