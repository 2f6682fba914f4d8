/* Derivations, and the .drv files that hold them.
 *
 * The struct borrows everything that it points at, so that the evaluator can fill one in without
 * copying. derivation_parse puts all of it in `storage`. */
#pragma once

#include "store/format/content_address.h"
#include "store/util/vector.h"

enum { DERIVATION_SIZE_LIMIT = 1 << 30 };

struct derivation_output {
    const char *name;
    const char *path;
};

struct derivation_input {
    const char *path;             /* of a .drv file */
    VECTOR(const char *) outputs; /* the names of those needed, sorted */
};

struct derivation_variable {
    const char *name;
    const char *value;
};

/* Every vector but `arguments` is sorted by its first field, and has no repeats. */
struct derivation {
    const char *name; /* that of its file, without ".drv" */
    VECTOR(struct derivation_output) outputs;
    VECTOR(struct derivation_input) inputs;
    VECTOR(const char *) sources; /* the store paths that it needs as they are */
    const char *system;
    const char *builder;
    VECTOR(const char *) arguments;
    VECTOR(struct derivation_variable) environment;
    /* What the one output, "out", must hold; the method is CONTENT_NONE if that is not fixed. */
    struct content_address fixed;
    char *storage; /* a parsed derivation's strings */
};

/* Reads the text of the .drv file whose store path is `path`. Every store path in it is checked
 * for form. Call derivation_free whether or not this succeeds. */
bool derivation_parse(struct slice text, const char *path, struct derivation *derivation,
                      struct error *error);

/* Only for what derivation_parse filled in, or `{0}`. */
void derivation_free(struct derivation *derivation);
#define AUTO_DERIVATION CLEANUP(derivation_free) struct derivation

/* Appends the text of the .drv file. */
void derivation_print(const struct derivation *derivation, struct buffer *text);

static inline bool derivation_is_fixed(const struct derivation *derivation)
{
    return derivation->fixed.method != CONTENT_NONE;
}

/* NULL if there is no such output or variable. */
const struct derivation_output *derivation_find_output(const struct derivation *derivation,
                                                       const char *output);
const char *derivation_output_path(const struct derivation *derivation, const char *output);
const char *derivation_variable(const struct derivation *derivation, const char *name);

/* With `__structuredAttrs`, the JSON object that holds the attributes; otherwise NULL. */
static inline const char *derivation_structured_attributes(const struct derivation *derivation)
{
    return derivation_variable(derivation, "__json");
}

/* What `builtins.placeholder` gives. A build replaces it with the output's path. */
struct derivation_placeholder {
    char text[54];
};
struct derivation_placeholder derivation_placeholder(const char *output);
