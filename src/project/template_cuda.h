/* Fits a template that names a release of CUDA to the user's choice, or to this machine. */
#pragma once

#include "src/cli/command.h"
#include "store/util/buffer.h"

/* Edits the text of a new kiln.nix. `wanted` is a release, or NULL for the newest that the driver
 * runs; with no driver the template's own stays. The machine's GPUs join the targets. */
bool template_choose_cuda(struct invocation *invocation, const char *wanted, struct buffer *text,
                          struct error *error);
