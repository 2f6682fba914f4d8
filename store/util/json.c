#include "store/util/json.h"

#include <stdio.h>

bool json_parse(struct slice text, const char *origin, json_t **json, struct error *error)
{
    slice_skip_prefix(&text, "\xef\xbb\xbf");
    json_error_t fault;
    *json = json_loadb(text.data, text.length, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, &fault);
    return *json || error_set(error, "%s:%d:%d: invalid JSON: %s", origin, fault.line, fault.column,
                              fault.text);
}

json_t *json_from_strings(const struct strings *strings)
{
    json_t *array = json_array();
    VECTOR_EACH (item, strings)
        json_array_append_new(array, json_string(*item));
    return array;
}

bool json_to_strings(const json_t *array, struct strings *strings)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        const char *text = json_string_value(json_array_get(array, i));
        if (!text)
            return false;
        strings_add(strings, text);
    }
    return json_is_array(array);
}

const char *json_text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

json_t *json_follow(const json_t *object, const char *const *keys)
{
    for (; *keys; keys++)
        object = json_object_get(object, *keys);
    return (json_t *)object;
}

json_t *json_object_at(json_t *object, const char *key)
{
    if (!json_is_object(json_object_get(object, key)))
        json_object_set_new(object, key, json_object());
    return json_object_get(object, key);
}

json_t *json_array_at(json_t *object, const char *key)
{
    if (!json_is_array(json_object_get(object, key)))
        json_object_set_new(object, key, json_array());
    return json_object_get(object, key);
}

void json_print(const json_t *json)
{
    json_dumpf(json, stdout, JSON_COMPACT | JSON_SORT_KEYS | JSON_ENCODE_ANY);
    putchar('\n');
}
