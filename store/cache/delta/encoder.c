#include "store/cache/delta/encoder.h"

#include <endian.h>
#include <sys/param.h>
#include <zstd.h>

#include "store/cache/delta/format.h"
#include "store/cache/delta/matcher.h"
#include "store/util/frame_pool.h"
#include "store/util/thread.h"

enum {
    WIDTH_LIMIT = 4,
    LEVEL = 9,        /* a delta is made once, and little is left to compress */
    WINDOW_BITS = 24, /* covers the dictionary and the literals */
    /* Shorter literals gain less from a dictionary than it costs to name one. */
    SHORTEST_LITERAL = 32,
    PIECE_SIZE = 64 << 10,
};

struct delta_encoder {
    const struct nar_outline *base;
    struct base_index *index;
    struct frame_pool *pool;
};

static bool put_corrections(struct delta_frame *frame, struct nar_reader *base, struct slice target,
                            const struct matches *matches, struct error *error)
{
    AUTO_FREE char *piece = memory_allocate(PIECE_SIZE);
    size_t passed = 0;
    VECTOR_EACH (match, matches) {
        for (size_t start = match->start; start < match->end; start += PIECE_SIZE) {
            size_t length = MIN(PIECE_SIZE, match->end - start);
            const char *wanted = target.data + start;
            if (!nar_reader_read(base, start + match->distance, piece, length, error))
                return false;
            if (memcmp(piece, wanted, length) == 0)
                continue;
            for (size_t i = 0; i < length; i++) {
                if (piece[i] == wanted[i])
                    continue;
                delta_put_number(&frame->sections[SECTION_GAPS], start + i - passed);
                buffer_append_char(&frame->sections[SECTION_ADDENDS], (char)(wanted[i] - piece[i]));
                passed = start + i + 1;
            }
        }
    }
    return true;
}

static void put_steps(struct delta_frame *frame, struct slice target, const struct matches *matches)
{
    struct buffer *steps = &frame->sections[SECTION_STEPS];
    struct match last = {0};
    for (size_t i = 0; i < matches->count || last.end < target.length; i++) {
        struct match match = i < matches->count
                                 ? matches->items[i]
                                 : (struct match){target.length, target.length, last.distance};
        buffer_append(&frame->sections[SECTION_LITERALS], target.data + last.end,
                      match.start - last.end);
        delta_put_number(steps, match.start - last.end);
        delta_put_number(steps, match.end - match.start);
        delta_put_number(steps, delta_fold_sign((uint64_t)(match.distance - last.distance)));
        last = match;
    }
}

struct page_run {
    uint64_t start;
    uint64_t end;
};

static int compare_runs(const void *a, const void *b)
{
    uint64_t first = ((const struct page_run *)a)->start;
    uint64_t second = ((const struct page_run *)b)->start;
    return (first > second) - (first < second);
}

/* The pages that the target's bytes from `start` to `end` would have at that distance. */
static struct page_run pages_at(size_t start, size_t end, int64_t distance, uint64_t base_size)
{
    uint64_t first = (uint64_t)MAX((int64_t)start + distance, 0);
    uint64_t last = MIN((uint64_t)((int64_t)end + distance), base_size);
    return (struct page_run){first / DELTA_PAGE_SIZE, howmany(last, DELTA_PAGE_SIZE)};
}

/* What a literal replaces most likely follows the match before it, or leads to the one after. */
static void put_pages(struct delta_frame *frame, size_t size, const struct matches *matches,
                      uint64_t base_size)
{
    AUTO_VECTOR(struct page_run) runs = {0};
    for (size_t i = 0; i < matches->count; i++) {
        const struct match *match = &matches->items[i];
        size_t before = i ? match[-1].end : 0;
        size_t after = i + 1 < matches->count ? match[1].start : size;
        if (match->start - before >= SHORTEST_LITERAL)
            VECTOR_PUSH(&runs, pages_at(before, match->start, match->distance, base_size));
        if (after - match->end >= SHORTEST_LITERAL)
            VECTOR_PUSH(&runs, pages_at(match->end, after, match->distance, base_size));
    }
    if (runs.count)
        qsort(runs.items, runs.count, sizeof *runs.items, compare_runs);
    uint64_t page = 0, room = DELTA_DICTIONARY_LIMIT / DELTA_PAGE_SIZE;
    for (size_t i = 0; i < runs.count && room;) {
        struct page_run run = runs.items[i];
        for (; i < runs.count && runs.items[i].start <= run.end; i++)
            run.end = MAX(run.end, runs.items[i].end);
        uint64_t taken = MIN(run.end - run.start, room);
        if (taken == 0)
            continue;
        delta_put_number(&frame->sections[SECTION_PAGES], run.start - page);
        delta_put_number(&frame->sections[SECTION_PAGES], taken);
        page = run.start + taken;
        room -= taken;
    }
}

static bool put_section(struct slice section, struct slice dictionary, struct buffer *output,
                        struct error *error)
{
    delta_put_number(output, section.length);
    if (section.length == 0)
        return true;
    ZSTD_CCtx *zstd = ZSTD_createCCtx();
    if (!zstd)
        return error_set(error, "out of memory");
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, LEVEL);
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_windowLog, WINDOW_BITS);
    ZSTD_CCtx_refPrefix(zstd, dictionary.data, dictionary.length);
    size_t room = ZSTD_compressBound(section.length);
    AUTO_FREE char *packed = memory_allocate(room);
    size_t size = ZSTD_compress2(zstd, packed, room, section.data, section.length);
    ZSTD_freeCCtx(zstd);
    if (ZSTD_isError(size))
        return error_set(error, "zstd failed: %s", ZSTD_getErrorName(size));
    delta_put_number(output, size);
    buffer_append(output, packed, size);
    return true;
}

static bool encode_frame(void *context, struct slice target, struct buffer *output,
                         struct error *error)
{
    const struct delta_encoder *encoder = context;
    AUTO_NAR_READER base = {.outline = encoder->base};
    AUTO_FREE struct matches matches = {0};
    AUTO_DELTA_FRAME frame = {0};
    if (!matches_find(encoder->index, target, &matches, error))
        return false;
    put_steps(&frame, target, &matches);
    put_pages(&frame, target.length, &matches, encoder->base->size);
    if (!put_corrections(&frame, &base, target, &matches, error) ||
        !delta_frame_read_dictionary(&frame, &base, error))
        return false;

    uint32_t length = 0;
    buffer_append(output, &length, sizeof length);
    delta_put_number(output, target.length);
    for (size_t i = 0; i < SECTION_COUNT; i++) {
        struct slice dictionary =
            i == SECTION_LITERALS ? buffer_slice(&frame.dictionary) : (struct slice){0};
        if (!put_section(buffer_slice(&frame.sections[i]), dictionary, output, error))
            return false;
    }
    length = htole32((uint32_t)(output->length - sizeof length));
    memcpy(output->data, &length, sizeof length);
    return true;
}

bool delta_encoder_new(const struct nar_outline *base, struct sink *output,
                       struct delta_encoder **made, struct error *error)
{
    AUTO_DELTA_ENCODER *encoder = NEW(struct delta_encoder);
    encoder->base = base;
    if (!base_index_make(base, &encoder->index, error) ||
        !sink_write(output, DELTA_MAGIC, strlen(DELTA_MAGIC), error))
        return false;
    unsigned width = MIN(thread_processor_count() + 1, WIDTH_LIMIT);
    encoder->pool = frame_pool_new(
        (struct frame_pool_options){width, encoder, {output}, DELTA_FRAME_SIZE, encode_frame});
    *made = TAKE(encoder);
    return true;
}

struct sink *delta_encoder_sink(struct delta_encoder *encoder)
{
    return frame_pool_sink(encoder->pool);
}

bool delta_encoder_finish(struct delta_encoder *encoder, struct error *error)
{
    return frame_pool_finish(encoder->pool, error);
}

void delta_encoder_free(struct delta_encoder **encoder)
{
    if (!*encoder)
        return;
    frame_pool_free(&(*encoder)->pool);
    base_index_free(&(*encoder)->index);
    free(TAKE(*encoder));
}
