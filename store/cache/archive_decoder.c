#include "store/cache/archive_decoder.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/param.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "store/cache/zstd_frames.h"
#include "store/util/thread.h"

enum {
    WIDTH_LIMIT = 6,      /* with more, all would wait for SHA-256 */
    PIECE_SIZE = 1 << 20, /* of a stream that has no frames of a size to hold whole */
    WORTH_SPREADING = 2 * ZSTD_FRAME_SIZE,
};

/* Processors and memory are the process's, so these are too. */
static atomic_uint decoder_count;
static atomic_bool one_has_spread;

struct archive_decoder {
    struct sink sink;
    struct sink streamed; /* takes what `codec` gives */
    struct tee_sink stages;
    enum compression method;
    unsigned processors;
    uint64_t left; /* of the result, while it has not spread */
    struct codec *codec;
    struct frame_pool *pool; /* once it has */
    bool gathering;          /* the pool's input is the start of a zstd frame */
    bool streaming;          /* `codec` has been given anything */
};

static void spread_if_it_pays(struct archive_decoder *decoder)
{
    if (decoder->pool || decoder->left < WORTH_SPREADING || decoder_count >= decoder->processors ||
        atomic_exchange(&one_has_spread, true))
        return;
    decoder->pool = frame_pool_new((struct frame_pool_options){
        .width = MIN(decoder->processors + 1, WIDTH_LIMIT),
        .stages = {decoder->stages.first, decoder->stages.second},
        .frame_size = PIECE_SIZE,
    });
}

static bool take_streamed(struct sink *sink, const void *data, size_t length, struct error *error)
{
    struct archive_decoder *decoder = CONTAINER_OF(sink, struct archive_decoder, streamed);
    spread_if_it_pays(decoder);
    decoder->left -= MIN(length, decoder->left);
    return sink_write(decoder->pool ? frame_pool_sink(decoder->pool) : &decoder->stages.sink, data,
                      length, error);
}

static bool decode_frame(void *context, struct slice frame, struct buffer *output,
                         struct error *error)
{
    (void)context;
    size_t size = ZSTD_getFrameContentSize(frame.data, frame.length);
    size = ZSTD_decompress(buffer_reserve(output, size), size, frame.data, frame.length);
    if (ZSTD_isError(size))
        return error_set(error, "zstd failed: %s", ZSTD_getErrorName(size));
    buffer_advance(output, size);
    return true;
}

/* Takes from `rest` no more than the frame that is being gathered. */
static bool gather(struct archive_decoder *decoder, struct slice *rest, struct error *error)
{
    struct buffer *frame = frame_pool_input(decoder->pool);
    size_t before = frame->length;
    buffer_append(frame, rest->data, MIN(rest->length, STREAM_CHUNK_SIZE));
    size_t size = ZSTD_findFrameCompressedSize(frame->data, frame->length);
    if (ZSTD_isError(size) && ZSTD_getErrorCode(size) != ZSTD_error_srcSize_wrong)
        return error_set(error, "zstd failed: %s", ZSTD_getErrorName(size));
    if (frame->length > 2 * ZSTD_FRAME_SIZE)
        return error_set(error, "a zstd frame is far larger than what it holds");
    decoder->gathering = ZSTD_isError(size);
    buffer_truncate(frame, decoder->gathering ? frame->length : size);
    size_t taken = frame->length - before;
    *rest = (struct slice){rest->data + taken, rest->length - taken};
    return decoder->gathering || frame_pool_submit(decoder->pool, decode_frame, error);
}

static bool starts_whole_frame(const struct archive_decoder *decoder, struct slice rest)
{
    if (decoder->method != COMPRESSION_ZSTD || !decoder->pool ||
        (decoder->streaming && !codec_is_between_streams(decoder->codec)))
        return false;
    /* Both "unknown" and "too little of the header" are huge. */
    unsigned long long size = ZSTD_getFrameContentSize(rest.data, rest.length);
    return size >= PIECE_SIZE && size <= ZSTD_FRAME_SIZE;
}

static bool take_sent(struct sink *sink, const void *data, size_t length, struct error *error)
{
    struct archive_decoder *decoder = CONTAINER_OF(sink, struct archive_decoder, sink);
    spread_if_it_pays(decoder);
    for (struct slice rest = {data, length}; rest.length;) {
        if (!decoder->gathering && starts_whole_frame(decoder, rest)) {
            if (!frame_pool_submit(decoder->pool, NULL, error))
                return false;
            decoder->gathering = true;
        }
        decoder->streaming |= !decoder->gathering;
        if (!(decoder->gathering ? gather(decoder, &rest, error)
                                 : codec_write_stream(decoder->codec, &rest, error)))
            return false;
    }
    return true;
}

bool archive_decoder_new(enum compression method, uint64_t size, struct sink *first,
                         struct sink *second, struct archive_decoder **made, struct error *error)
{
    AUTO_ARCHIVE_DECODER *decoder = NEW(struct archive_decoder);
    *decoder = (struct archive_decoder){
        .sink = {take_sent},
        .streamed = {take_streamed},
        .stages = tee_sink(first, second),
        .method = method,
        .processors = size < WORTH_SPREADING ? 0 : thread_processor_count(),
        .left = size,
    };
    decoder_count++;
    if (!codec_decompressor(method, &decoder->streamed, &decoder->codec, error))
        return false;
    *made = TAKE(decoder);
    return true;
}

struct sink *archive_decoder_sink(struct archive_decoder *decoder)
{
    return &decoder->sink;
}

bool archive_decoder_finish(struct archive_decoder *decoder, struct error *error)
{
    if (decoder->gathering)
        return error_set(error, "the zstd data ends early");
    bool only_gathered = decoder->pool && !decoder->streaming;
    return (only_gathered || codec_finish(decoder->codec, error)) &&
           (!decoder->pool || frame_pool_finish(decoder->pool, error));
}

void archive_decoder_free(struct archive_decoder **decoder)
{
    AUTO_FREE struct archive_decoder *freed = TAKE(*decoder);
    if (!freed)
        return;
    if (freed->pool) {
        frame_pool_free(&freed->pool);
        one_has_spread = false;
    }
    codec_free(&freed->codec);
    decoder_count--;
}
