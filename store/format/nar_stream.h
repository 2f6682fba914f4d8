/* Hashes the archives of two trees on one thread, in little more time than one of them takes
 * (hash_pair.h). The caller starts another tree in a stream whenever that has ended. */
#pragma once

#include "store/format/nar_outline.h"
#include "store/util/hash.h"

/* `{0}` has ended. It must not move once it has started. */
struct nar_stream {
    struct nar_outline outline;
    struct nar_reader reader;
    struct hasher hasher;
    bool failed; /* the tree could not be read; nar_write would say why */
};

void nar_stream_start(struct nar_stream *stream, const char *tree);

static inline bool nar_stream_has_ended(const struct nar_stream *stream)
{
    return stream->failed || stream->hasher.length == stream->outline.size;
}

/* Hashes a piece of each that has not ended. */
void nar_streams_advance(struct nar_stream *const streams[2]);

/* Whether the whole archive was read, and has that SHA-256. Call it once. */
bool nar_stream_matches(struct nar_stream *stream, const struct hash *expected);

void nar_stream_free(struct nar_stream *stream);
