/* Applies a delta as it arrives. The result is only as trustworthy as the delta: check its hash. */
#pragma once

#include "store/format/nar_outline.h"
#include "store/util/frame_pool.h"

struct delta_decoder;

/* The target goes through `first` and then `second`, which may be NULL, as in frame_pool.h. */
struct delta_decoder *delta_decoder_new(const struct nar_outline *base, struct sink *first,
                                        struct sink *second);
struct sink *delta_decoder_sink(struct delta_decoder *decoder);

/* Fails if the delta was cut short within a frame. */
bool delta_decoder_finish(struct delta_decoder *decoder, struct error *error);

void delta_decoder_free(struct delta_decoder **decoder);
#define AUTO_DELTA_DECODER CLEANUP(delta_decoder_free) struct delta_decoder
