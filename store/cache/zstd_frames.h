/* zstd for large archives, as a run of independent frames, which any decoder reads as one stream,
 * and which kiln's reads side by side.
 *
 * A frame that lies whole in memory compresses about a quarter faster than a stream, for an output
 * that is one or two percent larger, and two are compressed at once while the caller reads on. It
 * takes up to 32 MiB. */
#pragma once

#include "store/util/frame_pool.h"

enum { ZSTD_FRAME_SIZE = 8 << 20 };

/* A pool that compresses what its sink is given. It borrows `level`. */
struct frame_pool *zstd_frames_new(int *level, struct sink *output);
