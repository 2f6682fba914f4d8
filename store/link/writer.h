/* Turns the entries of a layout into files, on all cores. */
#pragma once

#include "store/link/layout.h"

/* How a file that needs no change shares its bytes with the store. */
enum link_mode {
    /* A reflink, else a hard link, else a copy. Root is not stopped by a file being read-only, and
     * an edit would reach the store; so root gets copies of the small files, which people edit. */
    LINK_AUTO,
    LINK_HARD, /* a hard link, else a copy */
    LINK_COPY, /* a reflink, else a copy */
};

struct link_entries {
    const struct link_entry **items;
    size_t count;
    size_t capacity;
};

struct writer_options {
    int folder;
    enum link_mode mode;
    bool numbered; /* names each by its index among the entries, for renaming later */
};

/* Nothing of those names may exist. `copies` counts the files that have bytes of their own. */
bool writer_write(const struct layout *layout, const struct link_entries *entries,
                  struct writer_options options, size_t *copies, struct error *error);
