/* The file system that a builder sees. */
#pragma once

#include "store/namespace/setup.h"
#include "store/sandbox/sandbox.h"

/* In a sandbox's directory: what the builder sees as /tmp. */
#define SANDBOX_TEMPORARY "tmp"

/* Adds the steps from fresh namespaces to the sandbox's root, with /build as working directory. */
bool layout_plan(const struct sandbox *sandbox, struct setup *setup, struct error *error);
