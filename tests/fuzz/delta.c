/* The input is applied as a delta, which may fail but not stray. Then it is a target itself, which
 * must come back whole. The base is the archive of one small file. */
#include "store/cache/delta/decoder.h"
#include "store/cache/delta/encoder.h"
#include "tests/fuzz/folder.h"

static bool apply(const struct nar_outline *base, struct slice delta, struct buffer *target)
{
    AUTO_ERROR error = {0};
    struct buffer_sink sink = buffer_sink(target, 16 << 20);
    AUTO_DELTA_DECODER *decoder = delta_decoder_new(base, &sink.sink, NULL);
    return sink_write(delta_decoder_sink(decoder), delta.data, delta.length, &error) &&
           delta_decoder_finish(decoder, &error);
}

FUZZ_TARGET(input)
{
    AUTO_ERROR error = {0};
    AUTO_FUZZ_FOLDER folder = fuzz_folder_new();
    AUTO_BUFFER contents = {0}, ignored = {0}, delta = {0}, again = {0};
    for (unsigned i = 1; i <= 3000; i++)
        buffer_format(&contents, "%u\n", i);
    AUTO_FREE char *file = fuzz_folder_write(&folder, "base", buffer_slice(&contents));
    AUTO_NAR_OUTLINE base = {0};
    REQUIRE(nar_outline_make(file, &base, &error));
    apply(&base, input, &ignored);

    struct buffer_sink sink = buffer_sink(&delta, SIZE_MAX);
    AUTO_DELTA_ENCODER *encoder = NULL;
    REQUIRE(delta_encoder_new(&base, &sink.sink, &encoder, &error) &&
            sink_write(delta_encoder_sink(encoder), input.data, input.length, &error) &&
            delta_encoder_finish(encoder, &error));
    REQUIRE(apply(&base, buffer_slice(&delta), &again) && slice_equal(buffer_slice(&again), input));
}
