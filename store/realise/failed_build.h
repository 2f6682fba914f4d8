/* The sandbox of a builder that failed, held after its run so that the user can get a shell in it.
 *
 * A builder may leave FAILED_BUILD_STATE, as that of pkgs/stdenv does: a script that gives bash its
 * variables, its functions and the folder that it was in. */
#pragma once

#include "store/gpu/exposure.h"
#include "store/realise/builder_env.h"
#include "store/sandbox/sandbox.h"

#define FAILED_BUILD_STATE SANDBOX_BUILD_DIRECTORY "/.failed-build"

/* `{0}` is none. */
struct failed_build {
    char *name;
    char *builder;
    struct sandbox sandbox;
    bool in_build_dir;

    /* What the sandbox borrows. */
    struct staging staging;
    struct strings closure;
    struct builder_env env;
    struct strings links;
    struct gpu_exposure gpu;
    char *certificates;
};

/* Gives the first caller the context's record to fill in, with the run's directory and closure
 * moved there. It is NULL for all others, and if nobody wants a shell. */
struct failed_build *failed_build_claim(struct build_run *run);

/* Returns when the user has left the shell. */
bool failed_build_open_shell(const struct build_context *context, struct failed_build *failed,
                             struct error *error);

/* Removes its directory. */
void failed_build_free(struct failed_build *failed);
#define AUTO_FAILED_BUILD CLEANUP(failed_build_free) struct failed_build
