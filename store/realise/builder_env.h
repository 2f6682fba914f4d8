/* What a builder is told: its arguments, its environment, and files in its directory. Builders
 * written for Nix find everything under the names that they expect. */
#pragma once

#include "store/realise/build_run.h"

struct briefing {
    struct strings arguments;
    struct strings environment; /* "NAME=VALUE", by name */
};

/* The attempt's directory must be furnished for a sandbox. */
bool briefing_make(const struct attempt *attempt, struct briefing *briefing, struct error *error);

void briefing_free(struct briefing *briefing);
#define AUTO_BRIEFING CLEANUP(briefing_free) struct briefing
