/* What a fuzz target is. `./dev fuzz` links it with libFuzzer; the ordinary build links it with
 * replay.c, which runs it on corpus/NAME: the seeds, and every input that ever found a fault. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "store/util/slice.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define FUZZ_TARGET(input)                                       \
    static void try_input(struct slice input);                   \
    int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) \
    {                                                            \
        try_input((struct slice){(const char *)data, size});     \
        return 0;                                                \
    }                                                            \
    static void try_input(struct slice input)

#define REQUIRE(condition) \
    ((condition) ? (void)0 \
                 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), abort()))

/* Whether `part` is empty or borrowed from `whole`. */
static inline bool lies_within(struct slice part, struct slice whole)
{
    return part.length == 0 || (part.data >= whole.data && part.length <= whole.length &&
                                (size_t)(part.data - whole.data) <= whole.length - part.length);
}
