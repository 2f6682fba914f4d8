/* From the operands of `develop`, `install` and `print-dev-env` to an environment. */
#pragma once

#include "src/shell/environment.h"
#include "src/shell/installation.h"

struct development_request {
    const struct evaluation_flags *flags;
    const struct strings *operands; /* at most one */
    /* A package's environment has its `src` and `patches` only with this, since the source may be
     * the project itself. */
    bool with_source;
    bool hermetic; /* the view of the store, even for an environment that can be a real folder */
    bool verify;   /* as for installation_link */
};

/* Evaluates, builds and links, unless the evaluation cache and the folder show that all is done.
 * The environment becomes the root of its project. `installation->state` is left NULL unless it is
 * a real folder. */
bool development_obtain(struct invocation *invocation, struct development_request request,
                        struct shell_environment *environment, struct installation *installation,
                        struct error *error);
