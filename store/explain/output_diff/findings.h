/* What a comparison has found so far, and where it is looking. */
#pragma once

#include "store/explain/output_diff/cause.h"
#include "store/util/buffer.h"
#include "store/util/strings.h"

/* The same thing from each build. */
struct slice_pair {
    struct slice first;
    struct slice second;
};

struct findings {
    struct buffer *report;
    bool shows_causes;
    struct buffer place; /* "lib/libz.a, member crc.o, section .text" */
    size_t count;        /* of findings, shown or not */
    unsigned depth;      /* of archives within archives */
};

/* Adds to the place, and returns the mark that findings_leave goes back to. */
size_t findings_enter(struct findings *findings, const char *kind, struct slice name);
void findings_leave(struct findings *findings, size_t mark);

/* Records a difference at the current place. `samples` may be NULL. */
void findings_add(struct findings *findings, enum cause cause, const struct slice_pair *samples,
                  const char *format, ...) PRINTF_LIKE(4);

/* Whether further findings are only counted, so that looking for their causes is a waste. */
bool findings_are_full(const struct findings *findings);

/* Says how many findings were left out, and frees the place. */
void findings_finish(struct findings *findings);

/* Reports the names, in a directory or an archive, that only one of the builds has. */

/* Both lists are sets. `noun` is "entry" or "member". */
void names_compare(struct findings *findings, const char *noun, const struct strings *first,
                   const struct strings *second);
