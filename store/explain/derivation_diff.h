/* Finds the root causes of the difference between two derivations of one package.
 *
 * A change alters the store path of everything above it. So the two graphs are walked side by side,
 * and at each pair the old paths are translated to the new ones first: what still differs then was
 * changed there, and did not merely follow. */
#pragma once

#include "store/format/derivation.h"
#include "store/util/strings.h"

enum change_kind {
    CHANGE_ATTRIBUTE, /* `subject` names it; `before` or `after` is NULL where it is absent */
    CHANGE_INPUT,     /* a dependency came or went; `before` or `after` is its path */
    CHANGE_SOURCE,    /* a file or folder has other contents; `before` and `after` are its paths */
    CHANGE_UNKNOWN,   /* the derivation at `before` or `after` cannot be read */
};

struct change {
    enum change_kind kind;
    struct strings chain; /* the new .drv files on a shortest way down, ending at the changed one */
    char *subject;
    char *before;
    char *after;
};

struct changes {
    struct change *items;
    size_t count;
    size_t capacity;
};

/* Where .drv files come from: a store, a cache, or both. */
struct derivation_reader {
    /* Appends the file's text, or clears `found`. */
    bool (*read)(struct derivation_reader *reader, const char *path, struct buffer *text,
                 bool *found, struct error *error);
};

/* Appends the changes, nearest to the top first. There are none if both give the same outputs. */
bool changes_find(struct derivation_reader *reader, const char *before, const char *after,
                  struct changes *changes, struct error *error);

void changes_free(struct changes *changes);
#define AUTO_CHANGES CLEANUP(changes_free) struct changes
