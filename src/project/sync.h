/* Keeping a project's real folders in step with its lock. */
#pragma once

#include "src/project/project.h"

/* Does what `kiln install` would for each environment that is linked already, and for no other. The
 * project must have been written. */
bool project_sync(const struct project *project, struct error *error);
