/* Decompresses an archive on its way from a cache, for two stages that follow: hashing and writing.
 *
 * While there are as many downloads as processors, each does everything on its own thread, where
 * the bytes stay in the processor's cache. When there are fewer, one large download at a time
 * spreads out: the stages overlap, and the frames of zstd_frames.h are decoded side by side. That
 * takes about 12 MiB for each of up to six frames. */
#pragma once

#include "store/util/compression.h"

struct archive_decoder;

/* `size` is that of the result. The stages are the decoder's until it finishes. */
bool archive_decoder_new(enum compression method, uint64_t size, struct sink *first,
                         struct sink *second, struct archive_decoder **decoder,
                         struct error *error);
struct sink *archive_decoder_sink(struct archive_decoder *decoder);

/* Fails if the input was cut short. */
bool archive_decoder_finish(struct archive_decoder *decoder, struct error *error);

void archive_decoder_free(struct archive_decoder **decoder);
#define AUTO_ARCHIVE_DECODER CLEANUP(archive_decoder_free) struct archive_decoder
