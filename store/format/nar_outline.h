/* Random access to the archive of a tree, without writing that archive anywhere. The outline holds
 * all but the files' contents, about 300 bytes for each entry, and readers fetch those on demand.
 */
#pragma once

#include "store/util/buffer.h"
#include "store/util/vector.h"

struct nar_extent {
    uint64_t start; /* of a file's contents in the archive */
    uint64_t size;
    size_t framing_end; /* how much of `framing` comes before them */
    char *path;         /* starts with the tree's */
};

/* `{0}` is empty. Once made, any number of threads may read through it. */
struct nar_outline {
    uint64_t size; /* of the archive */
    struct buffer framing;
    VECTOR(struct nar_extent) files; /* in order */
};

bool nar_outline_make(const char *tree, struct nar_outline *outline, struct error *error);

void nar_outline_free(struct nar_outline *outline);
#define AUTO_NAR_OUTLINE CLEANUP(nar_outline_free) struct nar_outline

/* Keeps the latest file open. Start with `{.outline = ...}`. One reader serves one thread. */
struct nar_reader {
    const struct nar_outline *outline;
    const struct nar_extent *open; /* or NULL */
    int descriptor;                /* of that file */
};

/* Fails if the range is not within the archive, or if a file has shrunk. */
bool nar_reader_read(struct nar_reader *reader, uint64_t offset, void *data, size_t length,
                     struct error *error);

void nar_reader_close(struct nar_reader *reader);
#define AUTO_NAR_READER CLEANUP(nar_reader_close) struct nar_reader
