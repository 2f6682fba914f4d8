#include "store/fetch/decompressor.h"

#include <errno.h>
#include <zlib.h>

#include "store/fetch/libarchive.h"
#include "store/util/interrupt.h"
#include "store/util/text.h"

#define LIBZ_FUNCTIONS(F) F(inflate) F(inflateEnd) F(inflateInit2_) F(inflateReset)
LIBRARY_DECLARE(libz, LIBZ_FUNCTIONS);
LIBRARY_DEFINE(libz, "libz.so.1", LIBZ_FUNCTIONS);

enum { GZIP_ONLY = 16 + MAX_WBITS, MAGIC_SIZE = 2, TRAILER_LIMIT = 1 << 30 };

struct decompressor {
    struct source *packed;
    z_stream stream; /* its input is what is unread of `input`, whatever the method */
    bool started;
    bool is_gzip;
    bool within_member;     /* of a gzip file, which may have many */
    struct archive *others; /* reads any other method, or none */
    unsigned char input[STREAM_CHUNK_SIZE];
    unsigned char output[STREAM_CHUNK_SIZE];
};

struct decompressor *decompressor_new(struct source *packed)
{
    struct decompressor *decompressor = NEW(struct decompressor);
    decompressor->packed = packed;
    decompressor->stream.next_in = decompressor->input;
    return decompressor;
}

/* Reads until `wanted` bytes are at hand, or the input ends. */
static bool fill(struct decompressor *decompressor, size_t wanted, struct error *error)
{
    z_stream *stream = &decompressor->stream;
    for (size_t got = 1; got && stream->avail_in < wanted; stream->avail_in += got) {
        stream->next_in = memmove(decompressor->input, stream->next_in, stream->avail_in);
        if (!source_read(decompressor->packed, stream->next_in + stream->avail_in,
                         sizeof decompressor->input - stream->avail_in, &got, error))
            return false;
    }
    return true;
}

static bool is_at_gzip_member(const z_stream *stream)
{
    return stream->avail_in >= MAGIC_SIZE && memcmp(stream->next_in, "\x1f\x8b", MAGIC_SIZE) == 0;
}

/* Like gzip, this ignores whatever follows the last member. */
static bool next_of_gzip(struct decompressor *decompressor, struct slice *piece,
                         struct error *error)
{
    z_stream *stream = &decompressor->stream;
    stream->next_out = decompressor->output;
    stream->avail_out = sizeof decompressor->output;
    while (stream->next_out == decompressor->output) {
        if (!interrupt_check(error) || !fill(decompressor, MAGIC_SIZE, error))
            return false;
        if (!decompressor->within_member && !is_at_gzip_member(stream))
            break;
        int status = libz.inflate(stream, Z_NO_FLUSH);
        if (status != Z_OK && status != Z_STREAM_END)
            return error_set(error, "gzip: %s", stream->msg ?: "the data ends early");
        decompressor->within_member = status == Z_OK;
        if (status == Z_STREAM_END)
            libz.inflateReset(stream);
    }
    *piece = (struct slice){(char *)decompressor->output, stream->next_out - decompressor->output};
    return true;
}

static la_ssize_t feed_others(struct archive *others, void *context, const void **data)
{
    struct decompressor *decompressor = context;
    AUTO_ERROR error = {0};
    if (!fill(decompressor, 1, &error)) {
        libarchive.archive_set_error(others, EIO, "%s", error.message);
        return ARCHIVE_FATAL;
    }
    *data = decompressor->stream.next_in;
    return TAKE(decompressor->stream.avail_in);
}

static bool fail(struct archive *others, struct error *error)
{
    return error_set(error, "%s", libarchive.archive_error_string(others) ?: "no reason given");
}

static bool start(struct decompressor *decompressor, struct error *error)
{
    decompressor->started = true;
    if (!fill(decompressor, MAGIC_SIZE, error))
        return false;
    if (is_at_gzip_member(&decompressor->stream)) {
        if (!library_load(&libz.library, error))
            return false;
        decompressor->is_gzip = libz.inflateInit2_(&decompressor->stream, GZIP_ONLY, ZLIB_VERSION,
                                                   sizeof(z_stream)) == Z_OK;
        return decompressor->is_gzip || error_set(error, "cannot start zlib");
    }
    struct archive *others = decompressor->others = libarchive_raw_reader();
    struct archive_entry *header = NULL;
    return (libarchive.archive_read_open(others, decompressor, NULL, feed_others, NULL) ==
                ARCHIVE_OK &&
            libarchive.archive_read_next_header(others, &header) == ARCHIVE_OK) ||
           fail(others, error);
}

bool decompressor_next(struct decompressor *decompressor, struct slice *piece, struct error *error)
{
    if (!decompressor->started && !start(decompressor, error))
        return false;
    if (decompressor->is_gzip)
        return next_of_gzip(decompressor, piece, error);
    return (decompressor->others && libarchive_next_piece(decompressor->others, piece)) ||
           (decompressor->others ? fail(decompressor->others, error)
                                 : error_set(error, "it cannot be read"));
}

bool decompressor_finish(struct decompressor *decompressor, struct error *error)
{
    struct slice piece;
    for (size_t total = 0; total <= TRAILER_LIMIT; total += piece.length) {
        if (!interrupt_check(error) || !decompressor_next(decompressor, &piece, error))
            return false;
        if (piece.length == 0)
            return true;
    }
    return error_set(error, "over %s follow its end", text_size(TRAILER_LIMIT).text);
}

void decompressor_free(struct decompressor **decompressor)
{
    AUTO_FREE struct decompressor *freed = TAKE(*decompressor);
    if (freed && freed->is_gzip)
        libz.inflateEnd(&freed->stream);
    if (freed)
        libarchive_free(&freed->others);
}
