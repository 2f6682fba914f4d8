/* A sink that feeds another from a thread of its own, so that two stages of a long stream, such as
 * reading and hashing, overlap. A short stream passes straight through and starts no thread. */
#pragma once

#include "store/util/stream.h"

struct threaded_sink;

/* `output` belongs to the threaded sink until threaded_sink_finish or threaded_sink_free. */
struct threaded_sink *threaded_sink_new(struct sink *output);

/* A failure of the output shows in a later write, or in threaded_sink_finish. */
struct sink *threaded_sink_input(struct threaded_sink *threaded);

/* Waits until the output has taken everything. */
bool threaded_sink_finish(struct threaded_sink *threaded, struct error *error);

void threaded_sink_free(struct threaded_sink **threaded);
#define AUTO_THREADED_SINK CLEANUP(threaded_sink_free) struct threaded_sink
