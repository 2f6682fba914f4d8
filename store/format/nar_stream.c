#include "store/format/nar_stream.h"

#include <sys/param.h>

#include "store/util/hash_pair.h"

/* Both pieces stay in the processor's second-level cache between being read and being hashed. */
enum { PIECE_SIZE = 64 << 10 };

void nar_stream_start(struct nar_stream *stream, const char *tree)
{
    AUTO_ERROR ignored = {0};
    *stream = (struct nar_stream){.reader.outline = &stream->outline,
                                  .hasher = hasher_start(HASH_SHA256)};
    stream->failed = !nar_outline_make(tree, &stream->outline, &ignored);
}

static size_t read_piece(struct nar_stream *stream, char *piece)
{
    if (nar_stream_has_ended(stream))
        return 0;
    AUTO_ERROR ignored = {0};
    size_t length = MIN(PIECE_SIZE, stream->outline.size - stream->hasher.length);
    stream->failed =
        !nar_reader_read(&stream->reader, stream->hasher.length, piece, length, &ignored);
    return stream->failed ? 0 : length;
}

void nar_streams_advance(struct nar_stream *const streams[2])
{
    _Alignas(64) char pieces[2][PIECE_SIZE];
    size_t lengths[] = {read_piece(streams[0], pieces[0]), read_piece(streams[1], pieces[1])};
    size_t shared = MIN(lengths[0], lengths[1]);
    if (shared)
        hasher_add_pair((struct hasher *[]){&streams[0]->hasher, &streams[1]->hasher},
                        (const char *[]){pieces[0], pieces[1]}, shared);
    for (size_t i = 0; i < 2; i++)
        if (lengths[i] > shared)
            hasher_add(&streams[i]->hasher, pieces[i] + shared, lengths[i] - shared);
}

bool nar_stream_matches(struct nar_stream *stream, const struct hash *expected)
{
    struct hash actual = hasher_finish(&stream->hasher);
    return !stream->failed && hash_equal(&actual, expected);
}

void nar_stream_free(struct nar_stream *stream)
{
    nar_reader_close(&stream->reader);
    nar_outline_free(&stream->outline);
    *stream = (struct nar_stream){0};
}
