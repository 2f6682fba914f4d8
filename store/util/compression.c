#include "store/util/compression.h"

#include <bzlib.h>
#include <limits.h>
#include <lzma.h>
#include <stdlib.h>
#include <strings.h>
#include <zstd.h>

#include "store/util/library.h"

#define LIBLZMA_FUNCTIONS(F) F(lzma_code) F(lzma_easy_encoder) F(lzma_end) F(lzma_stream_decoder)
LIBRARY_DECLARE(liblzma, LIBLZMA_FUNCTIONS);
LIBRARY_DEFINE(liblzma, "liblzma.so.5", LIBLZMA_FUNCTIONS);

/* clang-format off */
#define LIBBZ2_FUNCTIONS(F) \
    F(BZ2_bzCompress) F(BZ2_bzCompressEnd) F(BZ2_bzCompressInit) F(BZ2_bzDecompress) \
    F(BZ2_bzDecompressEnd) F(BZ2_bzDecompressInit)
/* clang-format on */
LIBRARY_DECLARE(libbz2, LIBBZ2_FUNCTIONS);
LIBRARY_DEFINE(libbz2, "libbz2.so.1", LIBBZ2_FUNCTIONS);

enum { DECODER_MEMORY_LIMIT = 128 << 20 }; /* zstd's own default */

/* One call into a library. */
struct codec_step {
    struct slice input; /* what it has not taken yet */
    bool last;          /* no input follows */
    size_t produced;    /* bytes in the codec's chunk */
};

struct codec {
    struct sink sink;
    struct sink *output;
    const struct method *method; /* NULL until there is a state to end */
    bool compressing;
    bool complete; /* what has passed so far is a whole number of streams, and not none */
    union {
        ZSTD_CCtx *zstd_encoder;
        ZSTD_DCtx *zstd_decoder;
        lzma_stream xz;
        bz_stream bzip2;
    };
    char *chunk; /* STREAM_CHUNK_SIZE bytes */
};

static void step_consume(struct codec_step *step, size_t count)
{
    step->input.data += count;
    step->input.length -= count;
}

static bool zstd_start(struct codec *codec, struct compression_options options, struct error *error)
{
    if (!codec->compressing)
        return (codec->zstd_decoder = ZSTD_createDCtx()) || error_set(error, "out of memory");
    if (!(codec->zstd_encoder = ZSTD_createCCtx()))
        return error_set(error, "out of memory");
    ZSTD_CCtx_setParameter(codec->zstd_encoder, ZSTD_c_compressionLevel, options.level);
    if (options.size)
        ZSTD_CCtx_setPledgedSrcSize(codec->zstd_encoder, options.size);
    return true;
}

static bool zstd_step(struct codec *codec, struct codec_step *step, struct error *error)
{
    ZSTD_inBuffer input = {step->input.data, step->input.length, 0};
    ZSTD_outBuffer output = {codec->chunk, STREAM_CHUNK_SIZE, 0};
    size_t left = codec->compressing
                      ? ZSTD_compressStream2(codec->zstd_encoder, &output, &input,
                                             step->last ? ZSTD_e_end : ZSTD_e_continue)
                      : ZSTD_decompressStream(codec->zstd_decoder, &output, &input);
    if (ZSTD_isError(left))
        return error_set(error, "zstd failed: %s", ZSTD_getErrorName(left));
    step_consume(step, input.pos);
    step->produced = output.pos;
    codec->complete = left == 0 && (step->last || !codec->compressing);
    return true;
}

static void zstd_end(struct codec *codec)
{
    if (codec->compressing)
        ZSTD_freeCCtx(codec->zstd_encoder);
    else
        ZSTD_freeDCtx(codec->zstd_decoder);
}

static bool xz_start(struct codec *codec, struct compression_options options, struct error *error)
{
    if (!library_load(&liblzma.library, error))
        return false;
    lzma_ret result =
        codec->compressing
            ? liblzma.lzma_easy_encoder(&codec->xz, options.level ?: (int)LZMA_PRESET_DEFAULT,
                                        LZMA_CHECK_CRC64)
            : liblzma.lzma_stream_decoder(&codec->xz, DECODER_MEMORY_LIMIT, LZMA_CONCATENATED);
    return result == LZMA_OK || error_set(error, "cannot start xz at level %d", options.level);
}

static bool xz_step(struct codec *codec, struct codec_step *step, struct error *error)
{
    lzma_stream *stream = &codec->xz;
    stream->next_in = (const uint8_t *)step->input.data;
    stream->avail_in = step->input.length;
    stream->next_out = (uint8_t *)codec->chunk;
    stream->avail_out = STREAM_CHUNK_SIZE;
    lzma_ret result = liblzma.lzma_code(stream, step->last ? LZMA_FINISH : LZMA_RUN);
    if (result == LZMA_MEMLIMIT_ERROR || result == LZMA_MEM_ERROR)
        return error_set(error, "the xz data needs too much memory");
    if (result != LZMA_OK && result != LZMA_STREAM_END && result != LZMA_BUF_ERROR)
        return error_set(error, "the xz data is damaged");
    step_consume(step, step->input.length - stream->avail_in);
    step->produced = STREAM_CHUNK_SIZE - stream->avail_out;
    codec->complete = result == LZMA_STREAM_END;
    return true;
}

static void xz_end(struct codec *codec)
{
    liblzma.lzma_end(&codec->xz);
}

static bool bzip2_start(struct codec *codec, struct compression_options options,
                        struct error *error)
{
    if (!library_load(&libbz2.library, error))
        return false;
    int result = codec->compressing
                     ? libbz2.BZ2_bzCompressInit(&codec->bzip2, options.level ?: 9, 0, 0)
                     : libbz2.BZ2_bzDecompressInit(&codec->bzip2, 0, 0);
    return result == BZ_OK || error_set(error, "cannot start bzip2 at level %d", options.level);
}

static void bzip2_end(struct codec *codec)
{
    (codec->compressing ? libbz2.BZ2_bzCompressEnd : libbz2.BZ2_bzDecompressEnd)(&codec->bzip2);
}

static bool bzip2_step(struct codec *codec, struct codec_step *step, struct error *error)
{
    if (codec->complete) { /* another stream follows */
        bzip2_end(codec);
        if (!bzip2_start(codec, (struct compression_options){0}, error))
            return false;
    }
    bz_stream *stream = &codec->bzip2;
    unsigned offered = step->input.length < UINT_MAX ? step->input.length : UINT_MAX;
    stream->next_in = (char *)step->input.data;
    stream->avail_in = offered;
    stream->next_out = codec->chunk;
    stream->avail_out = STREAM_CHUNK_SIZE;
    int result = codec->compressing ? libbz2.BZ2_bzCompress(stream, step->last ? BZ_FINISH : BZ_RUN)
                                    : libbz2.BZ2_bzDecompress(stream);
    if (result < 0)
        return error_set(error, "the bzip2 data is damaged");
    step_consume(step, offered - stream->avail_in);
    step->produced = STREAM_CHUNK_SIZE - stream->avail_out;
    codec->complete = result == BZ_STREAM_END;
    return true;
}

static const struct method {
    const char *name;
    const char *extension;
    bool (*start)(struct codec *codec, struct compression_options options, struct error *error);
    bool (*step)(struct codec *codec, struct codec_step *step, struct error *error);
    void (*end)(struct codec *codec);
} methods[] = {
    [COMPRESSION_NONE] = {"none", "", NULL, NULL, NULL},
    [COMPRESSION_ZSTD] = {"zstd", ".zst", zstd_start, zstd_step, zstd_end},
    [COMPRESSION_XZ] = {"xz", ".xz", xz_start, xz_step, xz_end},
    [COMPRESSION_BZIP2] = {"bzip2", ".bz2", bzip2_start, bzip2_step, bzip2_end},
};

const char *compression_name(enum compression method)
{
    return methods[method].name;
}

const char *compression_extension(enum compression method)
{
    return methods[method].extension;
}

bool compression_parse(struct slice name, enum compression *method, struct error *error)
{
    for (size_t i = 0; i < ARRAY_LENGTH(methods); i++) {
        if (name.length == strlen(methods[i].name) &&
            strncasecmp(name.data, methods[i].name, name.length) == 0) {
            *method = i;
            return true;
        }
    }
    return error_set(error, "unknown compression '%.*s'; kiln knows zstd, xz, bzip2 and none",
                     SLICE_PRINT(name));
}

static bool advance(struct codec *codec, struct codec_step *step, struct error *error)
{
    return codec->method->step(codec, step, error) &&
           (step->produced == 0 || sink_write(codec->output, codec->chunk, step->produced, error));
}

/* Output that a library still holds when the input runs out comes with the next write. */
static bool codec_write(struct sink *sink, const void *data, size_t length, struct error *error)
{
    struct codec *codec = CONTAINER_OF(sink, struct codec, sink);
    for (struct codec_step step = {.input = {data, length}}; step.input.length;) {
        if (!advance(codec, &step, error))
            return false;
    }
    return true;
}

bool codec_write_stream(struct codec *codec, struct slice *rest, struct error *error)
{
    struct codec_step step = {.input = *rest};
    if (!codec->method)
        step_consume(&step, rest->length);
    bool written = codec->method ? advance(codec, &step, error)
                                 : sink_write(codec->output, rest->data, rest->length, error);
    *rest = step.input;
    return written;
}

bool codec_is_between_streams(const struct codec *codec)
{
    return codec->complete;
}

bool codec_finish(struct codec *codec, struct error *error)
{
    while (codec->method && !codec->complete) {
        struct codec_step step = {.input = SLICE(""), .last = true};
        if (!advance(codec, &step, error))
            return false;
        if (!codec->complete && !codec->compressing && step.produced == 0)
            return error_set(error, "the %s data ends early", codec->method->name);
    }
    return true;
}

static bool codec_start(struct compression_options options, bool compressing, struct sink *output,
                        struct codec **started, struct error *error)
{
    AUTO_CODEC *codec = NEW(struct codec);
    codec->sink.write = codec_write;
    codec->output = output;
    codec->compressing = compressing;
    if (options.method != COMPRESSION_NONE) {
        if (!methods[options.method].start(codec, options, error))
            return false;
        codec->method = &methods[options.method];
        codec->chunk = memory_allocate(STREAM_CHUNK_SIZE);
    }
    *started = TAKE(codec);
    return true;
}

bool codec_compressor(struct compression_options options, struct sink *output, struct codec **codec,
                      struct error *error)
{
    return codec_start(options, true, output, codec, error);
}

bool codec_decompressor(enum compression method, struct sink *output, struct codec **codec,
                        struct error *error)
{
    return codec_start((struct compression_options){.method = method}, false, output, codec, error);
}

struct sink *codec_sink(struct codec *codec)
{
    return codec->method ? &codec->sink : codec->output;
}

void codec_free(struct codec **codec)
{
    if (!*codec)
        return;
    if ((*codec)->method)
        (*codec)->method->end(*codec);
    free((*codec)->chunk);
    free(TAKE(*codec));
}
