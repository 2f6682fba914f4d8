/* What a command works with, each opened on first use: the store, the fetcher, the builder and a
 * cache. */
#pragma once

#include "src/cli/command.h"
#include "store/cache/publish.h"
#include "store/local/store.h"
#include "store/realise/build_context.h"

/* The same handle on every call, closed when the command ends. It costs nothing until it is used.
 */
bool invocation_store(struct invocation *invocation, struct store **store, struct error *error);

/* Likewise. Evaluation, solvers, substitution and builds all share its connections, and what it has
 * learnt of the machine's mirrors. */
struct fetcher *invocation_fetcher(struct invocation *invocation);

/* The same one on every call, so that a cache that is down is tried only once. It costs nothing
 * until it is used. */
bool invocation_build_context(struct invocation *invocation, const struct build_context **context,
                              struct error *error);

/* Connects to the cache at `url`, and fills in `publication` from the settings. With `create`, an
 * empty place becomes a cache. All of it lasts until the command ends. */
bool invocation_publication(struct invocation *invocation, const char *url, bool create,
                            struct publication *publication, struct error *error);
