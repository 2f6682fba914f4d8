/* A sink that feeds another from a thread of its own, so that two stages of a long stream, such as
 * reading and hashing, overlap. A short stream passes straight through and starts no thread. */
#pragma once

#include "store/util/stream.h"

struct relay;

/* `output` belongs to the relay until relay_finish or relay_free. */
struct relay *relay_new(struct sink *output);

/* A failure of the output shows in a later write, or in relay_finish. */
struct sink *relay_sink(struct relay *relay);

/* Waits until the output has taken everything. */
bool relay_finish(struct relay *relay, struct error *error);

void relay_free(struct relay **relay);
#define AUTO_RELAY CLEANUP(relay_free) struct relay
