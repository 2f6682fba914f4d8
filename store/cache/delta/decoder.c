#include "store/cache/delta/decoder.h"

#include <endian.h>
#include <sys/param.h>
#include <zstd.h>

#include "store/cache/delta/format.h"
#include "store/util/thread.h"

enum { WIDTH_LIMIT = 4 };

struct delta_decoder {
    struct sink sink;
    struct frame_pool *pool;
    enum { IN_MAGIC, IN_LENGTH, IN_FRAME } part;
    size_t left; /* bytes that the part, which gathers in the pool's input, still lacks */
};

static bool take_section(struct slice *rest, struct slice dictionary, struct buffer *section,
                         struct error *error)
{
    uint64_t size, packed;
    if (!delta_take_number(rest, &size) || size > DELTA_FRAME_SIZE)
        return delta_malformed(error);
    if (size == 0)
        return true;
    if (!delta_take_number(rest, &packed) || packed > rest->length)
        return delta_malformed(error);
    ZSTD_DCtx *zstd = ZSTD_createDCtx();
    if (!zstd)
        return error_set(error, "out of memory");
    ZSTD_DCtx_refPrefix(zstd, dictionary.data, dictionary.length);
    size_t got = ZSTD_decompressDCtx(zstd, buffer_reserve(section, size), size, rest->data, packed);
    ZSTD_freeDCtx(zstd);
    if (got != size)
        return delta_malformed(error);
    buffer_advance(section, size);
    *rest = (struct slice){rest->data + packed, rest->length - packed};
    return true;
}

static bool follow_steps(const struct delta_frame *frame, struct nar_reader *base, char *target,
                         size_t size, struct error *error)
{
    struct slice steps = buffer_slice(&frame->sections[SECTION_STEPS]);
    struct slice literals = buffer_slice(&frame->sections[SECTION_LITERALS]);
    uint64_t done = 0, distance = 0;
    while (steps.length) {
        uint64_t literal, copied, change;
        if (!delta_take_number(&steps, &literal) || !delta_take_number(&steps, &copied) ||
            !delta_take_number(&steps, &change) || literal > literals.length ||
            literal > size - done || copied > size - done - literal)
            return delta_malformed(error);
        memcpy(target + done, literals.data, literal);
        literals = (struct slice){literals.data + literal, literals.length - literal};
        done += literal;
        distance += delta_unfold_sign(change);
        if (copied && !nar_reader_read(base, done + distance, target + done, copied, error))
            return false;
        done += copied;
    }
    return done == size || delta_malformed(error);
}

static bool correct(const struct delta_frame *frame, char *target, size_t size, struct error *error)
{
    struct slice gaps = buffer_slice(&frame->sections[SECTION_GAPS]);
    struct slice addends = buffer_slice(&frame->sections[SECTION_ADDENDS]);
    for (size_t i = 0, at = 0; i < addends.length; i++, at++) {
        uint64_t gap;
        if (!delta_take_number(&gaps, &gap) || gap >= size - at)
            return delta_malformed(error);
        at += gap;
        target[at] = (char)(target[at] + addends.data[i]);
    }
    return true;
}

static bool decode_frame(void *outline, struct slice rest, struct buffer *output,
                         struct error *error)
{
    AUTO_NAR_READER base = {.outline = outline};
    AUTO_DELTA_FRAME frame = {0};
    uint64_t size;
    if (!delta_take_number(&rest, &size) || size == 0 || size > DELTA_FRAME_SIZE)
        return delta_malformed(error);
    for (size_t i = 0; i < SECTION_COUNT; i++) {
        struct slice dictionary =
            i == SECTION_LITERALS ? buffer_slice(&frame.dictionary) : (struct slice){0};
        if (!take_section(&rest, dictionary, &frame.sections[i], error) ||
            (i == SECTION_PAGES && !delta_frame_read_dictionary(&frame, &base, error)))
            return false;
    }
    char *target = buffer_reserve(output, size);
    if (!follow_steps(&frame, &base, target, size, error) || !correct(&frame, target, size, error))
        return false;
    buffer_advance(output, size);
    return true;
}

static bool next_part(struct delta_decoder *decoder, struct error *error)
{
    struct buffer *gathered = frame_pool_input(decoder->pool);
    uint32_t length;
    if (decoder->part == IN_LENGTH) {
        memcpy(&length, gathered->data, sizeof length);
        buffer_truncate(gathered, 0);
        decoder->part = IN_FRAME;
        decoder->left = le32toh(length);
        return (decoder->left > 0 && decoder->left <= DELTA_PACKED_LIMIT) || delta_malformed(error);
    }
    if (decoder->part == IN_MAGIC) {
        if (!slice_equal(buffer_slice(gathered), SLICE(DELTA_MAGIC)))
            return error_set(error, "this is not a delta of version %d", DELTA_VERSION);
        buffer_truncate(gathered, 0);
    }
    decoder->part = IN_LENGTH;
    decoder->left = sizeof length;
    return frame_pool_submit(decoder->pool, decode_frame, error);
}

static bool gather(struct sink *sink, const void *data, size_t length, struct error *error)
{
    struct delta_decoder *decoder = CONTAINER_OF(sink, struct delta_decoder, sink);
    for (size_t done = 0, taken; done < length; done += taken) {
        taken = MIN(length - done, decoder->left);
        buffer_append(frame_pool_input(decoder->pool), (const char *)data + done, taken);
        decoder->left -= taken;
        if (decoder->left == 0 && !next_part(decoder, error))
            return false;
    }
    return true;
}

struct delta_decoder *delta_decoder_new(const struct nar_outline *base, struct sink *first,
                                        struct sink *second)
{
    struct delta_decoder *decoder = NEW(struct delta_decoder);
    struct frame_pool_options options = {MIN(thread_processor_count() + 1, WIDTH_LIMIT),
                                         (void *)base, .stages = {first, second}};
    *decoder =
        (struct delta_decoder){{gather}, frame_pool_new(options), IN_MAGIC, strlen(DELTA_MAGIC)};
    return decoder;
}

struct sink *delta_decoder_sink(struct delta_decoder *decoder)
{
    return &decoder->sink;
}

bool delta_decoder_finish(struct delta_decoder *decoder, struct error *error)
{
    if (decoder->part != IN_LENGTH || frame_pool_input(decoder->pool)->length)
        return error_set(error, "the delta ends early");
    return frame_pool_finish(decoder->pool, error);
}

void delta_decoder_free(struct delta_decoder **decoder)
{
    if (*decoder)
        frame_pool_free(&(*decoder)->pool);
    free(TAKE(*decoder));
}
