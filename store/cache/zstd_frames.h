/* zstd for large archives, as a run of independent frames, which any decoder reads as one stream.
 *
 * A frame that lies whole in memory compresses about a quarter faster than a stream, for an output
 * that is one or two percent larger, and two are compressed at once while the caller reads on. It
 * takes up to 32 MiB. */
#pragma once

#include "store/util/stream.h"

struct frames;

struct frames *frames_new(int level, struct sink *output);
struct sink *frames_sink(struct frames *frames);

/* Writes out what is left. */
bool frames_finish(struct frames *frames, struct error *error);

void frames_free(struct frames **frames);
#define AUTO_FRAMES CLEANUP(frames_free) struct frames
