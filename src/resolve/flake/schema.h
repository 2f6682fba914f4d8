/* The outputs that flakes have by convention, for `kiln flake show` and `check`. */
#pragma once

#include <stdbool.h>

enum output_kind {
    OUTPUT_APP,
    OUTPUT_CHECK,
    OUTPUT_CONFIGURATION,
    OUTPUT_JOBS, /* derivations, at any depth */
    OUTPUT_MODULE,
    OUTPUT_OVERLAY,
    OUTPUT_PACKAGE,
    OUTPUT_PACKAGE_SET, /* too large to go through unasked, and not all derivations */
    OUTPUT_SHELL,
    OUTPUT_TEMPLATE,
    OUTPUT_OTHER, /* in wide use, and of no fixed form */
};

struct output_schema {
    const char *name;
    enum output_kind kind;
    bool by_system;        /* its first level is of systems */
    bool by_name;          /* the next is of names */
    const char *successor; /* for an output that is out of use, where that now goes */
};

/* NULL for any other name. */
const struct output_schema *output_schema_find(const char *name);
