/* A derivation as a build reads it. Its attributes are variables or, with __structuredAttrs,
 * members of one JSON object; the functions here hide which. Threads may share a loaded recipe. */
#pragma once

#include "store/format/derivation.h"
#include "store/format/derived_path.h"
#include "store/local/store.h"
#include "store/util/json.h"

struct recipe {
    char *path; /* of the .drv file */
    struct derivation derivation;
    json_t *structured; /* NULL without __structuredAttrs */
};

/* The file must be valid. Call recipe_free whether or not this succeeds. */
bool recipe_load(struct store *store, const char *path, struct recipe *recipe, struct error *error);

void recipe_free(struct recipe *recipe);
#define AUTO_RECIPE CLEANUP(recipe_free) struct recipe

/* NULL if there is no such text. */
const char *recipe_text(const struct recipe *recipe, const char *name);

bool recipe_flag(const struct recipe *recipe, const char *name, bool if_absent);

/* Appends the elements of a list of strings, if there is one. */
bool recipe_list(const struct recipe *recipe, const char *name, struct strings *list,
                 struct error *error);

/* Fails, naming the outputs that there are, if the derivation has no such output. */
bool recipe_output_path(const struct recipe *recipe, const char *output, const char **path,
                        struct error *error);

/* Appends the paths of the outputs that `names` lists, or of all if it is NULL or empty. */
bool recipe_output_paths(const struct recipe *recipe, const struct strings *names,
                         struct strings *paths, struct error *error);
