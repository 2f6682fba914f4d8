/* Carries out a layout with real mounts, in namespaces. */
#pragma once

#include "store/namespace/setup.h"
#include "store/sandbox/layout.h"

/* Adds the steps from fresh namespaces to the sandbox's root, with /build as working directory.
 * With `host_proc`, /proc is the host's own, since the kernel refuses a new one. */
void mounting_plan(const struct sandbox_layout *layout, const char *directory, bool host_proc,
                   struct setup *setup);
