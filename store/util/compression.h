/* Streaming compression, as a sink that feeds another. liblzma and libbz2 are loaded on first use.
 */
#pragma once

#include "store/util/stream.h"

enum compression { COMPRESSION_NONE, COMPRESSION_ZSTD, COMPRESSION_XZ, COMPRESSION_BZIP2 };

/* "none", "zstd", "xz" or "bzip2". */
const char *compression_name(enum compression method);
bool compression_parse(struct slice name, enum compression *method, struct error *error);

/* "", ".zst", ".xz" or ".bz2". */
const char *compression_extension(enum compression method);

struct compression_options {
    enum compression method;
    int level;     /* 0 for the method's default */
    uint64_t size; /* of the input, exactly, if known: a small one then costs less; else 0 */
};

struct codec;

bool codec_compressor(struct compression_options options, struct sink *output, struct codec **codec,
                      struct error *error);

/* Takes any number of streams, end to end. Refuses one that needs over 128 MiB to decode. */
bool codec_decompressor(enum compression method, struct sink *output, struct codec **codec,
                        struct error *error);

struct sink *codec_sink(struct codec *codec);

/* Like writing to that sink, but it may stop early, and does at the end of a zstd frame. It moves
 * `rest` past what it took. */
bool codec_write_stream(struct codec *codec, struct slice *rest, struct error *error);

/* Whether it has passed on a whole number of streams, and not none. */
bool codec_is_between_streams(const struct codec *codec);

/* Writes out what is left. For a decompressor, fails if the input was cut short. */
bool codec_finish(struct codec *codec, struct error *error);

void codec_free(struct codec **codec);
#define AUTO_CODEC CLEANUP(codec_free) struct codec
