/* Whether the input arrives whole or byte by byte, each decoder must give the same text. */
#include "store/util/compression.h"
#include "store/util/buffer.h"
#include "tests/fuzz/target.h"

static bool decompress(enum compression method, struct slice input, size_t piece,
                       struct buffer *output)
{
    AUTO_ERROR error = {0};
    struct buffer_sink sink = buffer_sink(output, 1 << 20);
    AUTO_CODEC *codec = NULL;
    REQUIRE(codec_decompressor(method, &sink.sink, &codec, &error));
    for (size_t done = 0; done < input.length; done += piece)
        if (!sink_write(codec_sink(codec), input.data + done, piece, &error))
            return false;
    return codec_finish(codec, &error);
}

FUZZ_TARGET(input)
{
    for (enum compression method = COMPRESSION_ZSTD; method <= COMPRESSION_BZIP2; method++) {
        AUTO_BUFFER whole = {0}, pieces = {0};
        if (decompress(method, input, input.length, &whole) &&
            decompress(method, input, 1, &pieces))
            REQUIRE(slice_equal(buffer_slice(&whole), buffer_slice(&pieces)));
    }
}
