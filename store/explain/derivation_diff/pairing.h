/* Decides which new dependency took the place of which old one. */
#pragma once

#include "store/util/vector.h"

struct dependency {
    const char *path; /* of a .drv file or a source */
    size_t mention;   /* where its user names it, which orders those of one name */
    const struct dependency *partner;
};

struct dependencies {
    struct dependency *items;
    size_t count;
    size_t capacity;
};

/* Pairs those of the same name, then those of the same package. */
void dependencies_pair(struct dependencies *before, struct dependencies *after);
