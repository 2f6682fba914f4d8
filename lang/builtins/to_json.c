#include "lang/builtins/to_json.h"

#include "lang/builtins/json_float.h"
#include "lang/builtins/scanner.h"
#include "lang/eval/builtin.h"
#include "lang/eval/coerce.h"
#include "lang/eval/failure.h"
#include "lang/eval/force.h"
#include "lang/host/workers.h"

struct json_writer {
    struct text *text;
    unsigned flags;
    size_t depth; /* of indentation */
};

static void write_value(struct json_writer *writer, value any);

static void append_escape(struct text *text, char byte)
{
    static const char specials[] = "\"\\\b\f\n\r\t";
    const char *special = memchr(specials, byte, sizeof specials - 1);
    if (special) {
        text_append(text, (char[]){'\\', "\"\\bfnrt"[special - specials]}, 2);
    } else {
        text_append_text(text, byte < 16 ? "\\u000" : "\\u001");
        text_append_char(text, "0123456789abcdef"[byte & 15]);
    }
}

void to_json_string(struct text *text, const char *bytes, size_t length)
{
    text_append_char(text, '"');
    unsigned char all_bits = 0;
    size_t done = 0;
    for (size_t i = 0; i < length; i++) {
        unsigned char byte = (unsigned char)bytes[i];
        all_bits |= byte;
        if (byte < ' ' || byte == '"' || byte == '\\') {
            text_append(text, bytes + done, i - done);
            append_escape(text, bytes[i]);
            done = i + 1;
        }
    }
    size_t valid = all_bits < 0x80 ? length : utf8_valid_length(bytes, length);
    if (valid < length) {
        fail("cannot convert a string to JSON: it is not UTF-8 at byte %zu", valid);
    }
    text_append(text, bytes + done, length - done);
    text_append_char(text, '"');
}

static void write_string(struct json_writer *writer, const struct string *string)
{
    to_json_string(writer->text, string->bytes, string->length);
    writer->text->context = context_union(writer->text->context, string_context_of(string));
}

static void break_line(struct json_writer *writer)
{
    if (writer->flags & TO_JSON_INDENT) {
        text_append_char(writer->text, '\n');
        for (size_t i = 0; i < writer->depth; i++) {
            text_append_text(writer->text, "  ");
        }
    }
}

/* `name` is that of the attribute which holds the value, or NULL. */
static void write_nested(struct json_writer *writer, value any, const char *name, position where)
{
    struct activation level;
    activation_enter(&level, name ? ACTIVATION_ATTRIBUTE : ACTIVATION_NESTED, name, where);
    write_value(writer, any);
    activation_leave(&level);
}

/* A list, or a set. */
struct container {
    const struct json_writer *writer;
    const value *items;
    const struct attrs *attrs; /* NULL for a list */
    const uint32_t *order;
};

static void write_item(size_t index, struct text *text, void *data)
{
    const struct container *container = data;
    const struct attrs *attrs = container->attrs;
    struct json_writer writer = {text, container->writer->flags, container->writer->depth + 1};
    if (index > 0) {
        text_append_char(text, ',');
    }
    break_line(&writer);
    if (!attrs) {
        write_nested(&writer, container->items[index], NULL, 0);
        return;
    }
    uint32_t place = container->order[index];
    const struct string *name = symbol_string(attrs_name(attrs, place));
    to_json_string(text, name->bytes, name->length);
    text_append(text, ": ", writer.flags & TO_JSON_INDENT ? 2 : 1);
    write_nested(&writer, attrs->values[place], name->bytes, attrs_position(attrs, place));
}

static void write_items(struct json_writer *writer, struct container container, size_t count)
{
    container.writer = writer;
    text_append_char(writer->text, container.attrs ? '{' : '[');
    if (writer->flags & TO_JSON_SHARE) {
        workers_map(count, write_item, &container, writer->text);
    } else {
        for (size_t i = 0; i < count; i++) {
            write_item(i, writer->text, &container);
        }
    }
    if (count > 0) {
        break_line(writer);
    }
    text_append_char(writer->text, container.attrs ? '}' : ']');
}

static void write_attrs(struct json_writer *writer, value set)
{
    if (attrs_entry(set, SYMBOL("__toString")).name) {
        write_string(writer, coerce_string(set, COERCE_PLAIN));
        return;
    }
    value path = attrs_entry(set, SYMBOL("outPath")).content;
    if (path) {
        write_nested(writer, path, NULL, 0);
        return;
    }
    const struct attrs *attrs = attrs_snapshot(set);
    write_items(writer, (struct container){.attrs = attrs, .order = attrs_order(attrs)},
                attrs_count(attrs));
}

static void write_value(struct json_writer *writer, value any)
{
    any = writer->flags & TO_JSON_LAZY ? value_peek(any) : force(any);
    switch (value_type(any)) {
    case TYPE_NULL: text_append_text(writer->text, "null"); break;
    case TYPE_BOOL: text_append_text(writer->text, any == VALUE_TRUE ? "true" : "false"); break;
    case TYPE_INT: coerce_append(writer->text, any, COERCE_MORE); break;
    case TYPE_FLOAT: json_append_float(writer->text, as_float(any)); break;
    case TYPE_STRING: write_string(writer, as_string(any)); break;
    case TYPE_PATH:
        write_string(writer,
                     coerce_string(any, writer->flags & TO_JSON_COPY ? COERCE_COPY : COERCE_PLAIN));
        break;
    case TYPE_LIST:
        write_items(writer, (struct container){.items = as_list(any)->items}, as_list(any)->length);
        break;
    case TYPE_ATTRS: write_attrs(writer, any); break;
    case TYPE_FUNCTION: fail("cannot convert a function to JSON");
    case TYPE_THUNK:
        fail_with(0, (struct failure){.message = "cannot convert an unevaluated value to JSON",
                                      .hint = "add --strict"});
    }
}

void to_json(struct text *text, value any, unsigned flags)
{
    write_value(&(struct json_writer){.text = text, .flags = flags}, any);
}

BUILTIN(builtin_to_json, "toJSON", 1, .parameters = "value", .strict = STRICT(0),
        .doc = "`value` as JSON, with keys in byte order. A path is copied to the store, and a set "
               "with `__toString` or `outPath`, such as a derivation, stands for that. Functions "
               "are errors.\n\n"
               "    builtins.toJSON [ 1 2.0 null ]  # \"[1,2.0,null]\"")
{
    struct text text;
    text_begin(&text);
    to_json(&text, arguments[0], TO_JSON_COPY);
    return text_finish(&text);
}
