/* Carries out a layout with a tracer's mounts. The root is a folder in the sandbox's directory. As
 * with real mounts, an empty file or directory lies under each one, so listings need no help. */
#pragma once

#include "store/sandbox/layout.h"
#include "store/sandbox/traced/proc.h"
#include "store/sandbox/traced/terminals.h"

/* In the sandbox's directory. The builder may read the files in the second, but has no name for it.
 */
#define TRACED_FOLDER "traced"
#define TRACED_GENERATED TRACED_FOLDER "/generated"

/* It must last as long as the tracer. */
struct traced_root {
    struct traced_proc proc;
    struct traced_terminals terminals;
};

/* `directory` is the sandbox's, and free of links. */
bool traced_root_make(struct traced_root *root, const struct sandbox_layout *layout,
                      const char *directory, struct tracer *tracer, struct error *error);
