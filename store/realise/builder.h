/* Runs a derivation's builder in the sandbox, logs what it prints, and judges how it ended. */
#pragma once

#include "store/realise/build_run.h"

/* If the builder was stopped from outside, it fails and marks the attempt as cancelled. */
bool builder_run(struct attempt *attempt, struct error *error);
