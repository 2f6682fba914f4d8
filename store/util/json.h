/* Conveniences around jansson. */
#pragma once

#include <jansson.h>

#include "store/util/error.h"
#include "store/util/strings.h"

#define AUTO_JSON json_auto_t

/* `origin` names the text in a syntax error. A byte order mark is skipped; a repeated key is an
 * error. */
bool json_parse(struct slice text, const char *origin, json_t **json, struct error *error);

json_t *json_from_strings(const struct strings *strings);

/* Appends the elements. Returns false unless it is an array of strings. */
bool json_to_strings(const json_t *array, struct strings *strings);

/* The string under `key`, or NULL. */
const char *json_text_at(const json_t *object, const char *key);

/* What a series of keys leads to through nested objects, or NULL. */
#define JSON_AT(object, ...) json_follow(object, (const char *const[]){__VA_ARGS__, NULL})
json_t *json_follow(const json_t *object, const char *const *keys);

/* The object or array under `key`, which is added, empty, unless one is there. */
json_t *json_object_at(json_t *object, const char *key);
json_t *json_array_at(json_t *object, const char *key);

/* Loops that declare their variables. Anything but an array, or an object, counts as empty. */
#define JSON_EACH(item, array)                                     \
    for (size_t item##_index = 0, item##_once = 1; item##_once--;) \
        for (json_t * (item); ((item) = json_array_get(array, item##_index)); item##_index++)
#define JSON_EACH_MEMBER(key, member, object)                                   \
    for (const char *(key) = NULL, *key##_once = ""; TAKE(key##_once);)         \
        for (json_t * (member), *member##_of = (json_t *)(object); member##_of; \
             member##_of = NULL)                                                \
            json_object_foreach (member##_of, key, member)

/* Prints one line to standard output, with keys in order. */
void json_print(const json_t *json);
