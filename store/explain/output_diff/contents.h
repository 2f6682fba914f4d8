/* Compares the contents of two files, looking inside the formats that builds produce. */
#pragma once

#include "store/explain/output_diff/findings.h"

/* Adds at least one finding unless the two are equal. */
void contents_compare(struct findings *findings, struct slice_pair contents);

/* What two differing runs of bytes of no known format show. */
struct clue {
    enum cause cause;
    size_t offset;             /* of the samples in the first */
    struct slice_pair samples; /* short; point into the contents */
};
struct clue contents_find_clue(struct slice_pair contents);

/* These add nothing unless both are of their format and the difference lies in a part they know. */
void contents_compare_elf(struct findings *findings, struct slice_pair contents);
void contents_compare_archives(struct findings *findings, struct slice_pair contents);
