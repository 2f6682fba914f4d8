/* Guesses, from two differing runs of bytes, what a build let into its output. */
#pragma once

#include "store/util/slice.h"

enum cause {
    CAUSE_UNKNOWN,
    CAUSE_TIME,
    CAUSE_ARCHIVE_TIME,
    CAUSE_TEMPORARY_NAME,
    CAUSE_NVCC,
    CAUSE_ORDER,
    CAUSE_CORES,
    CAUSE_SMALL_NUMBER,
    CAUSE_RANDOM,
};

/* The cause and its cure, in one line. */
const char *cause_describe(enum cause cause);

/* For two lines or names that take each other's place. */
enum cause cause_of_text(struct slice first, struct slice second);

/* For binary data that first differs at `offset`. */
enum cause cause_of_bytes(struct slice first, struct slice second, size_t offset);

/* Whether both hold the same words in another order. */
bool cause_is_order(struct slice first, struct slice second);

/* The length of the common prefix. */
size_t first_difference(struct slice first, struct slice second);
