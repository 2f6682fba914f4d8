/* Runs a derivation's builder in the sandbox, logs what it prints, and judges how it ended. */
#pragma once

#include "store/realise/build_run.h"

/* If the builder was stopped from outside, it fails and marks the run as cancelled. */
bool builder_run(struct build_run *run, struct error *error);
