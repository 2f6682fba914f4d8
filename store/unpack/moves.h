/* Rules that rearrange an archive while it is unpacked: a JSON list of {"PATTERN": RESULT}. The
 * first pattern that matches the leading components of a name decides; the empty one matches every
 * name. A string replaces those components, null drops the entry, and true keeps it as it is. */
#pragma once

#include "store/fetch/unpack.h"
#include "store/util/json.h"

/* The archive's own rules apply first, and then the package's. */
struct moves {
    const json_t *stages[2];
    bool rooted; /* whether an absolute link points into the archive, as in a Debian package */
};

bool moves_check(const json_t *rules, struct error *error);

/* Returns false, and leaves the last name that it had, if it is dropped. */
bool moves_apply(const struct moves *moves, struct buffer *name);

/* Likewise for an entry. A link goes on pointing at the same file, wherever the two now lie. */
bool moves_apply_to_entry(const struct moves *moves, struct unpack_entry *entry);
