/* What a builder is told: its arguments, its environment, and files in its directory. Builders
 * written for Nix find everything under the names that they expect. */
#pragma once

#include "store/realise/build_run.h"

struct builder_env {
    struct strings arguments;
    struct strings environment; /* "NAME=VALUE", by name */
};

/* The run's directory must be furnished for a sandbox. */
bool builder_env_make(const struct build_run *run, struct builder_env *env, struct error *error);

void builder_env_free(struct builder_env *env);
#define AUTO_BUILDER_ENV CLEANUP(builder_env_free) struct builder_env
