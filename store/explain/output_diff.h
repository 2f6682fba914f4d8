/* Explains why two builds of one derivation came out different: which files differ, where inside
 * them (an archive's member, an ELF section), and what the differing bytes look like. */
#pragma once

#include "store/util/buffer.h"

/* `first` and `second` are the physical paths of two trees or files. Appends indented lines that
 * each end in a newline, or nothing if the two would have the same NAR. */
bool difference_explain(const char *first, const char *second, struct buffer *report,
                        struct error *error);

/* The same without guesses at a cause, for trees that someone edited. */
bool difference_describe(const char *first, const char *second, struct buffer *report,
                         struct error *error);
