/* zstd for large archives, as a run of independent frames, which any decoder reads as one stream.
 *
 * A frame that lies whole in memory compresses about a quarter faster than a stream, for an output
 * that is one or two percent larger, and two are compressed at once while the caller reads on. It
 * takes up to 32 MiB. */
#pragma once

#include "store/util/stream.h"

struct zstd_frames;

struct zstd_frames *zstd_frames_new(int level, struct sink *output);
struct sink *zstd_frames_sink(struct zstd_frames *frames);

/* Writes out what is left. */
bool zstd_frames_finish(struct zstd_frames *frames, struct error *error);

void zstd_frames_free(struct zstd_frames **frames);
#define AUTO_ZSTD_FRAMES CLEANUP(zstd_frames_free) struct zstd_frames
