/* Writing TOML, and changing one value of a document while all else stays as its author wrote it.
 * The document must be valid. A `path` is the keys that lead to the value, and ends in NULL. */
#pragma once

#include "store/util/buffer.h"
#include "store/util/json.h"

/* "KEY = VALUE", on one line. */
void toml_append_pair(struct buffer *text, const char *key, const json_t *value);

/* In the array at `path`, which is made if need be, replaces the item at `index` by `value`, or
 * removes it if that is NULL. An index past the end appends. */
bool toml_edit_array(struct buffer *document, const char *const *path, size_t index,
                     const json_t *value, struct error *error);

/* Adds or replaces a value. If it is NULL, removes one that has a line to itself. */
void toml_set(struct buffer *document, const char *const *path, const json_t *value);
