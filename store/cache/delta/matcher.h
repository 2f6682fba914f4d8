/* Finds where the bytes of a target lie in a base, whichever file they are in. */
#pragma once

#include "store/format/nar_outline.h"

/* Places in the base, by the hash of the bytes there. It takes at most 128 MiB: the larger the
 * base, the fewer of its places are kept. Threads may share it. */
struct base_index;

/* Reads all of the base, which it borrows. */
bool base_index_make(const struct nar_outline *base, struct base_index **index,
                     struct error *error);

void base_index_free(struct base_index **index);
#define AUTO_BASE_INDEX CLEANUP(base_index_free) struct base_index

/* Most of the target's bytes from `start` to `end` equal those `distance` further on in the base.
 */
struct match {
    size_t start;
    size_t end;
    int64_t distance;
};

/* A vector, in order and without overlaps. */
struct matches {
    struct match *items;
    size_t count;
    size_t capacity;
};

bool matches_find(const struct base_index *index, struct slice target, struct matches *matches,
                  struct error *error);
