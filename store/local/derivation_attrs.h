/* A derivation as a build reads it. Its attributes are variables or, with __structuredAttrs,
 * members of one JSON object; the functions here hide which. Threads may share one once it is
 * loaded. */
#pragma once

#include "store/format/derivation.h"
#include "store/format/derived_path.h"
#include "store/local/store.h"
#include "store/util/json.h"

struct derivation_attrs {
    char *path; /* of the .drv file */
    struct derivation derivation;
    json_t *structured; /* NULL without __structuredAttrs */
};

/* The file must be valid. Call derivation_attrs_free whether or not this succeeds. */
bool derivation_attrs_load(struct store *store, const char *path, struct derivation_attrs *attrs,
                           struct error *error);

void derivation_attrs_free(struct derivation_attrs *attrs);
#define AUTO_DERIVATION_ATTRS CLEANUP(derivation_attrs_free) struct derivation_attrs

/* NULL if there is no such text. */
const char *derivation_attrs_text(const struct derivation_attrs *attrs, const char *name);

bool derivation_attrs_flag(const struct derivation_attrs *attrs, const char *name, bool if_absent);

/* Appends the elements of a list of strings, if there is one. */
bool derivation_attrs_list(const struct derivation_attrs *attrs, const char *name,
                           struct strings *list, struct error *error);

/* Fails, naming the outputs that there are, if the derivation has no such output. */
bool derivation_attrs_output_path(const struct derivation_attrs *attrs, const char *output,
                                  const char **path, struct error *error);

/* Appends the paths of the outputs that `names` lists, or of all if it is NULL or empty. */
bool derivation_attrs_output_paths(const struct derivation_attrs *attrs,
                                   const struct strings *names, struct strings *paths,
                                   struct error *error);
