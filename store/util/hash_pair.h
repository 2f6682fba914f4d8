/* SHA-256 of two streams at once. Each round waits for the one before, so one stream leaves the
 * processor's SHA unit idle about half of the time, and a second fits in between. */
#pragma once

#include "store/util/hash.h"

/* Whether this processor has SHA instructions. Without them, a pair is hashed in turn. */
bool hash_pairs_are_faster(void);

/* Adds `length` bytes to each of two SHA-256 hashers. */
void hasher_add_pair(struct hasher *const hashers[2], const char *const data[2], size_t length);
