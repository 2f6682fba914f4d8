/* Some files of Debian, such as libblas.so.3 and awk, are only links that a package's postinst
 * script makes with update-alternatives. The script is read for those calls, and never run. */
#pragma once

#include "store/util/slice.h"
#include "store/util/strings.h"
#include "store/util/vector.h"

struct alternative {
    uint64_t priority;
    struct strings links; /* absolute paths: a link and its target, then those of each follower */
};

struct alternatives {
    struct alternative *items;
    size_t count;
    size_t capacity;
};

/* Appends the calls whose arguments are literal, or use variables with one literal value. */
void alternatives_parse(struct slice script, struct alternatives *alternatives);

void alternatives_free(struct alternatives *alternatives);
