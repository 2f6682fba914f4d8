/* A delta rebuilds one archive, the target, from another, the base. Version 1 is
 *
 *     delta   = "kiln-delta-1\n" { LENGTH frame }        LENGTH: of the frame, in 4 bytes
 *     frame   = SIZE section*5                           SIZE: of its piece of the target
 *     section = SIZE [ PACKED-SIZE zstd-frame ]          nothing follows a size of 0
 *
 * Numbers are little-endian, and all but LENGTH have 7 bits to a byte. Frames do not depend on each
 * other, so both ends work on several at once, in memory that does not grow with the archives.
 *
 * A copy need not be exact. Where code has moved, every address in it differs by the same amount,
 * so the corrections repeat, and compress far better than the many short copies between them. */
#pragma once

#include "store/util/buffer.h"

#define DELTA_MAGIC "kiln-delta-1\n"

enum delta_section {
    /* Pairs: pages of the base to pass over, and pages to take. Those taken are the dictionary
     * (zstd's "prefix") of SECTION_LITERALS: they hold what the literals replace. */
    SECTION_PAGES,
    /* Triples: bytes to take from the literals; bytes to copy from the base; and the signed change
     * in the distance from a byte's place in the frame to its place in the base, which starts at 0.
     */
    SECTION_STEPS,
    SECTION_LITERALS,
    /* For each correction, the bytes to pass over since the last, and what to add to the next. */
    SECTION_GAPS,
    SECTION_ADDENDS,
    SECTION_COUNT,
};

enum {
    DELTA_VERSION = 1,
    DELTA_FRAME_SIZE = 4 << 20, /* the most of the target in a frame, and the most in a section */
    DELTA_PACKED_LIMIT = 16 << 20, /* the most that LENGTH may be */
    DELTA_PAGE_SIZE = 4096,
    DELTA_DICTIONARY_LIMIT = 8 << 20,
};

/* One frame, unpacked. `{0}` is empty. */
struct delta_frame {
    struct buffer sections[SECTION_COUNT];
    struct buffer dictionary;
};

void delta_frame_free(struct delta_frame *frame);
#define AUTO_DELTA_FRAME CLEANUP(delta_frame_free) struct delta_frame

/* Fills in the dictionary that the frame's pages describe. */
struct nar_reader;
bool delta_frame_read_dictionary(struct delta_frame *frame, struct nar_reader *base,
                                 struct error *error);

/* Fails with the message for all that breaks the format. */
bool delta_malformed(struct error *error);

static inline void delta_put_number(struct buffer *buffer, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        buffer_append_char(buffer, (char)(number | 0x80));
    buffer_append_char(buffer, (char)number);
}

static inline bool delta_take_number(struct slice *rest, uint64_t *number)
{
    *number = 0;
    for (unsigned shift = 0; shift < 64 && rest->length; shift += 7) {
        uint8_t byte = (uint8_t)*rest->data++;
        rest->length--;
        *number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

/* A signed number, in two's complement, keeps its sign in the lowest bit. */
static inline uint64_t delta_fold_sign(uint64_t number)
{
    return number << 1 ^ -(number >> 63);
}

static inline uint64_t delta_unfold_sign(uint64_t number)
{
    return number >> 1 ^ -(number & 1);
}
