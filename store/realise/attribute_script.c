#include "store/realise/attribute_script.h"

#include <ctype.h>
#include <math.h>

#include "store/util/buffer.h"

static bool is_variable_name(const char *name)
{
    size_t length = 0;
    while (isalnum((unsigned char)name[length]) || name[length] == '_')
        length++;
    return length > 0 && !name[length] && !isdigit((unsigned char)name[0]);
}

/* Always in quotes, so that the script is the same as Nix's to the byte. */
static void append_quoted(struct buffer *script, const char *text)
{
    buffer_append_char(script, '\'');
    for (; *text; text++)
        if (*text == '\'')
            buffer_append_text(script, "'\\''");
        else
            buffer_append_char(script, *text);
    buffer_append_char(script, '\'');
}

static bool append_scalar(struct buffer *script, const json_t *value)
{
    if (json_is_string(value))
        append_quoted(script, json_string_value(value));
    else if (json_is_integer(value))
        buffer_format(script, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else if (json_is_real(value) && json_real_value(value) == floor(json_real_value(value)))
        buffer_format(script, "%.0f", json_real_value(value));
    else if (json_is_boolean(value))
        buffer_append_text(script, json_is_true(value) ? "1" : "");
    else if (json_is_null(value))
        append_quoted(script, "");
    else
        return false;
    return true;
}

static struct strings sorted_keys(json_t *object)
{
    struct strings keys = {0};
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value)
        strings_add(&keys, key);
    strings_make_set(&keys);
    return keys;
}

static bool declare(struct buffer *script, const char *name, json_t *value)
{
    if (json_is_array(value)) {
        buffer_format(script, "declare -a %s=(", name);
        for (size_t i = 0; i < json_array_size(value); i++) {
            if (!append_scalar(script, json_array_get(value, i)))
                return false;
            buffer_append_char(script, ' ');
        }
    } else if (json_is_object(value)) {
        buffer_format(script, "declare -A %s=(", name);
        AUTO_STRINGS keys = sorted_keys(value);
        VECTOR_EACH (key, &keys) {
            buffer_append_char(script, '[');
            append_quoted(script, *key);
            buffer_append_text(script, "]=");
            if (!append_scalar(script, json_object_get(value, *key)))
                return false;
            buffer_append_char(script, ' ');
        }
    } else {
        buffer_format(script, "declare %s=", name);
        return append_scalar(script, value);
    }
    buffer_append_char(script, ')');
    return true;
}

char *attribute_script(json_t *attributes)
{
    struct buffer script = {0};
    AUTO_STRINGS names = sorted_keys(attributes);
    VECTOR_EACH (name, &names) {
        size_t before = script.length;
        if (is_variable_name(*name) && declare(&script, *name, json_object_get(attributes, *name)))
            buffer_append_char(&script, '\n');
        else
            buffer_truncate(&script, before);
    }
    return buffer_take(&script);
}
