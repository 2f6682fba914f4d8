/* The bytes of a tar archive, under any usual compression, with every checksum verified. libarchive
 * alone ignores gzip's, and stops at the end of the tar, before it has come to the others. */
#pragma once

#include "store/util/stream.h"

struct decompressor;

/* libarchive must be loaded. Borrows `packed`. */
struct decompressor *decompressor_new(struct source *packed);

/* Lends the next piece, which is empty at the end. */
bool decompressor_next(struct decompressor *decompressor, struct slice *piece, struct error *error);

/* Reads what is left, since that is where checksums are. */
bool decompressor_finish(struct decompressor *decompressor, struct error *error);

void decompressor_free(struct decompressor **decompressor);
#define AUTO_DECOMPRESSOR CLEANUP(decompressor_free) struct decompressor
