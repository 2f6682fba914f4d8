/* The cache that a command writes to. */
#pragma once

#include "src/cli/command.h"
#include "store/cache/publish.h"

/* Connects to the cache at `url`, and fills in `publication` from the settings. With `create`, an
 * empty place becomes a cache. All of it lasts until the command ends. */
bool invocation_publication(struct invocation *invocation, const char *url, bool create,
                            struct publication *publication, struct error *error);
