#include "lang/builtins/to_xml.h"

#include "lang/eval/builtin.h"
#include "lang/eval/call.h"
#include "lang/eval/failure.h"
#include "lang/eval/force.h"
#include "lang/eval/print.h"
#include "lang/eval/word_map.h"

struct xml_writer {
    struct text *text;
    unsigned flags;
    size_t depth;
    struct word_map derivations; /* the symbols of the .drv paths that were written in full */
};

static void write_value(struct xml_writer *writer, value any);

static void start_line(struct xml_writer *writer, const char *opening, const char *name)
{
    for (size_t i = 0; i < writer->depth; i++) {
        text_append_text(writer->text, "  ");
    }
    text_append_text(writer->text, opening);
    text_append_text(writer->text, name);
}

/* An element is start_tag, its attributes in byte order, and then either end_empty, or
 * begin_children, the children and end_children. */
static void start_tag(struct xml_writer *writer, const char *name)
{
    start_line(writer, "<", name);
}

static void add_attribute(struct xml_writer *writer, const char *name, const char *content)
{
    static const char specials[] = "\"<>&\n";
    static const char *const entities[] = {"&quot;", "&lt;", "&gt;", "&amp;", "&#xA;"};
    struct text *text = writer->text;
    text_append_char(text, ' ');
    text_append_text(text, name);
    text_append_text(text, "=\"");
    while (*content) {
        size_t plain = strcspn(content, specials);
        text_append(text, content, plain);
        content += plain;
        if (*content) {
            text_append_text(text, entities[strchr(specials, *content++) - specials]);
        }
    }
    text_append_char(text, '"');
}

static void end_empty(struct xml_writer *writer)
{
    text_append_text(writer->text, " />\n");
}

static void begin_children(struct xml_writer *writer)
{
    text_append_text(writer->text, ">\n");
    writer->depth++;
}

static void end_children(struct xml_writer *writer, const char *name)
{
    writer->depth--;
    start_line(writer, "</", name);
    text_append_text(writer->text, ">\n");
}

/* An empty element, with one attribute unless that is NULL. */
static void write_leaf(struct xml_writer *writer, const char *name, const char *attribute,
                       const char *content)
{
    start_tag(writer, name);
    if (attribute) {
        add_attribute(writer, attribute, content);
    }
    end_empty(writer);
}

/* Begins an element that has a place in the source, and perhaps a `name` attribute. */
static void begin_located(struct xml_writer *writer, const char *tag, symbol name, position where)
{
    struct location location;
    bool located = (writer->flags & TO_XML_LOCATIONS) && source_locate(where, &location);
    start_tag(writer, tag);
    if (located) {
        add_attribute(writer, "column", string_format("%u", location.column)->bytes);
        add_attribute(writer, "line", string_format("%u", location.line)->bytes);
    }
    if (name) {
        add_attribute(writer, "name", symbol_text(name));
    }
    if (located && location.source->name[0] == '/') {
        add_attribute(writer, "path", location.source->name);
    }
    begin_children(writer);
}

static value evaluate(const struct xml_writer *writer, value any)
{
    return writer->flags & TO_XML_LAZY ? value_peek(any) : force(any);
}

static void write_members(struct xml_writer *writer, const struct attrs *attrs)
{
    const uint32_t *order = attrs_order(attrs);
    for (uint32_t i = 0; i < attrs_count(attrs); i++) {
        symbol name = attrs_name(attrs, order[i]);
        position where = attrs_position(attrs, order[i]);
        struct activation level;
        activation_enter(&level, ACTIVATION_ATTRIBUTE, symbol_text(name), where);
        begin_located(writer, "attr", name, where);
        write_value(writer, attrs->values[order[i]]);
        end_children(writer, "attr");
        activation_leave(&level);
    }
}

/* Copies an attribute of the set to the element if it is a string, and returns it or NULL. */
static const struct string *add_member(struct xml_writer *writer, struct attrs *attrs, symbol name)
{
    value member = attrs_get(attrs, name);
    if (!member || value_tag(member = evaluate(writer, member)) != TAG_STRING) {
        return NULL;
    }
    add_attribute(writer, symbol_text(name), as_string(member)->bytes);
    return as_string(member);
}

static void write_derivation(struct xml_writer *writer, struct attrs *attrs)
{
    start_tag(writer, "derivation");
    const struct string *path = add_member(writer, attrs, SYMBOL("drvPath"));
    add_member(writer, attrs, SYMBOL("outPath"));
    begin_children(writer);
    if (path && path->length > 0 && word_map_add(&writer->derivations, string_symbol(path))) {
        write_members(writer, attrs);
    } else {
        write_leaf(writer, "repeated", NULL, NULL);
    }
    end_children(writer, "derivation");
}

static void write_attrs(struct xml_writer *writer, struct attrs *attrs)
{
    if (attrs_is_derivation(attrs)) {
        write_derivation(writer, attrs);
        return;
    }
    begin_located(writer, "attrs", 0, 0);
    write_members(writer, attrs);
    end_children(writer, "attrs");
}

static void write_list(struct xml_writer *writer, const struct list *list)
{
    struct activation level;
    activation_enter(&level, ACTIVATION_NESTED, NULL, 0);
    begin_located(writer, "list", 0, 0);
    for (size_t i = 0; i < list->length; i++) {
        write_value(writer, list->items[i]);
    }
    end_children(writer, "list");
    activation_leave(&level);
}

static void write_pattern(struct xml_writer *writer, const struct function_info *function)
{
    start_tag(writer, "attrspat");
    if (function->ellipsis) {
        add_attribute(writer, "ellipsis", "1");
    }
    if (function->parameter) {
        add_attribute(writer, "name", symbol_text(function->parameter));
    }
    begin_children(writer);
    const uint32_t *order = attrs_order(function->formals);
    for (uint32_t i = 0; i < attrs_count(function->formals); i++) {
        write_leaf(writer, "attr", "name", symbol_text(attrs_name(function->formals, order[i])));
    }
    end_children(writer, "attrspat");
}

static void write_function(struct xml_writer *writer, struct function_info function)
{
    if (function.builtin) {
        write_leaf(writer, "unevaluated", NULL, NULL);
        return;
    }
    begin_located(writer, "function", 0, function.where);
    if (function.formals) {
        write_pattern(writer, &function);
    } else {
        write_leaf(writer, "varpat", "name", symbol_text(function.parameter));
    }
    end_children(writer, "function");
}

static void write_value(struct xml_writer *writer, value any)
{
    any = evaluate(writer, any);
    switch (value_type(any)) {
    case TYPE_NULL: write_leaf(writer, "null", NULL, NULL); break;
    case TYPE_BOOL:
    case TYPE_INT:
    case TYPE_FLOAT:
        write_leaf(writer, type_name(value_type(any)), "value", print_briefly(any));
        break;
    case TYPE_STRING:
        write_leaf(writer, "string", "value", as_string(any)->bytes);
        writer->text->context =
            context_union(writer->text->context, string_context_of(as_string(any)));
        break;
    case TYPE_PATH: write_leaf(writer, "path", "value", as_path(any)->bytes); break;
    case TYPE_LIST: write_list(writer, as_list(any)); break;
    case TYPE_ATTRS: write_attrs(writer, as_attrs(any)); break;
    case TYPE_FUNCTION: write_function(writer, function_describe(any)); break;
    case TYPE_THUNK: write_leaf(writer, "unevaluated", NULL, NULL); break;
    }
}

void to_xml(struct text *text, value any, unsigned flags)
{
    struct xml_writer writer = {.text = text, .flags = flags};
    text_append_text(text, "<?xml version='1.0' encoding='utf-8'?>\n");
    begin_located(&writer, "expr", 0, 0);
    write_value(&writer, any);
    end_children(&writer, "expr");
}

BUILTIN(builtin_to_xml, "toXML", 1, .parameters = "value", .strict = STRICT(0),
        .doc = "`value` as an XML document. Unlike `toJSON`, it describes functions, by their "
               "parameters, and derivations, with all their attributes.")
{
    struct text text;
    text_begin(&text);
    to_xml(&text, arguments[0], 0);
    return text_finish(&text);
}
