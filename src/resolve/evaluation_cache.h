/* Remembers which valid store paths a request for installables led to, for as long as everything
 * that its evaluation read stays the same. An entry is a file in the user's cache. One that is
 * damaged, or cannot be read or written, only costs an evaluation. */
#pragma once

#include "src/resolve/installable.h"

/* Evaluates the request, and appends paths that it has made valid. A word among them that does not
 * start with a slash is a note, which is only kept. */
typedef bool evaluation_producer(struct invocation *invocation,
                                 const struct installable_request *request, struct strings *paths,
                                 struct error *error);

/* Gives what `produce` gives, as temporary roots, without calling it if the answer is known.
 * Producers that differ must make requests that differ. `paths` is replaced. */
bool evaluation_cached(struct invocation *invocation, const struct installable_request *request,
                       evaluation_producer *produce, struct strings *paths, struct error *error);

/* Returns whether the answer is known, without asking whether its paths are still valid. The
 * invocation's store must be open. */
bool evaluation_recall(struct invocation *invocation, const struct installable_request *request,
                       struct strings *paths);

/* Like evaluation_cached, for the `paths` that evaluation_recall has just given. */
bool evaluation_renew(struct invocation *invocation, const struct installable_request *request,
                      evaluation_producer *produce, struct strings *paths, struct error *error);
