/* Makes a delta, as format.h describes it, while the target's archive streams by. It takes the
 * base's index, and about 50 MiB for each of up to four threads. */
#pragma once

#include "store/format/nar_outline.h"
#include "store/util/stream.h"

struct delta_encoder;

/* Reads all of `base`, and borrows it. */
bool delta_encoder_new(const struct nar_outline *base, struct sink *output,
                       struct delta_encoder **encoder, struct error *error);
struct sink *delta_encoder_sink(struct delta_encoder *encoder);
bool delta_encoder_finish(struct delta_encoder *encoder, struct error *error);

void delta_encoder_free(struct delta_encoder **encoder);
#define AUTO_DELTA_ENCODER CLEANUP(delta_encoder_free) struct delta_encoder
