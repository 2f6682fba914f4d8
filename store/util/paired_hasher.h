/* SHA-256 for threads that each hash a long stream, when there are more of them than processors.
 *
 * Each round of SHA-256 waits for the one before, so one stream leaves the processor's SHA unit
 * idle about half of the time. Here two threads meet, and one hashes the bytes of both,
 * interleaved, while the other sleeps. Without SHA instructions, or without company, this is a
 * plain hasher. */
#pragma once

#include "store/util/hash.h"

struct paired_hasher {
    struct sink sink;     /* never fails */
    struct hasher hasher; /* finish this */
    bool present;         /* others count on meeting it */
    bool impatient;       /* its last wait was in vain */
};

/* Whether this processor gains from pairs. If so, run two streams for each processor. */
bool paired_hashing_is_available(void);

/* `size` is that of the stream, roughly. */
struct paired_hasher paired_hasher_start(uint64_t size);

void paired_hasher_free(struct paired_hasher *hasher);
#define AUTO_PAIRED_HASHER CLEANUP(paired_hasher_free) struct paired_hasher

/* Adds `length` bytes to each of two SHA-256 hashers. */
void hasher_add_pair(struct hasher *const hashers[2], const char *const data[2], size_t length);
