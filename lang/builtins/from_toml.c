/* The structure of a TOML 1.0 document. A table can be added to long after it first appears, so
 * tables are gathered in a tree, and become sets at the end. */
#include "lang/builtins/from_toml.h"

#include "lang/builtins/toml_scalar.h"
#include "lang/eval/builtin.h"
#include "lang/eval/failure.h"
#include "lang/eval/force.h"
#include "lang/eval/heap.h"
#include "lang/eval/word_map.h"

/* How a node came to be decides what may still be done to it. */
enum node_kind {
    NODE_NEW,
    NODE_VALUE,   /* complete: arrays and inline tables too */
    NODE_IMPLIED, /* `a` in `[a.b]`: may get a header of its own later */
    NODE_HEADER,  /* `[a]` */
    NODE_DOTTED,  /* `a` in `a.b = 1`: the only kind that other dotted keys may pass through */
    NODE_ARRAY,   /* `[[a]]`: its children are its items */
};

struct toml_node {
    enum node_kind kind;
    symbol name;
    uint32_t number; /* unique in the document */
    uint32_t child_count;
    value content;              /* of a NODE_VALUE */
    struct toml_node *children; /* the newest first */
    struct toml_node *sibling;
};

struct toml_parser {
    struct text_scanner scanner;
    struct word_map nodes; /* by their parent's number and their name */
    uint32_t node_count;
    bool is_lenient; /* see toml_read_leniently */
};

static struct toml_node *new_node(struct toml_parser *parser, struct toml_node *parent,
                                  enum node_kind kind)
{
    struct toml_node *node = heap_allocate(sizeof *node);
    *node = (struct toml_node){.kind = kind, .number = parser->node_count++};
    if (parent) {
        node->sibling = parent->children;
        parent->children = node;
        parent->child_count++;
    }
    return node;
}

/* Reads one part of a key, and finds or adds that child. */
static struct toml_node *parse_child(struct toml_parser *parser, struct toml_node *table)
{
    toml_skip_blanks(&parser->scanner);
    symbol name = toml_read_key(&parser->scanner);
    toml_skip_blanks(&parser->scanner);
    void **slot = word_map_slot(&parser->nodes, (uint64_t)table->number << 32 | name);
    if (!*slot) {
        struct toml_node *child = new_node(parser, table, NODE_NEW);
        child->name = name;
        *slot = child;
    }
    return *slot;
}

/* Gives a new node its kind, and refuses an old one unless it is of the kind `allowed`. */
static void define(struct toml_parser *parser, struct toml_node *node, enum node_kind kind,
                   enum node_kind allowed)
{
    if (node->kind != NODE_NEW && node->kind != allowed) {
        scanner_fail(&parser->scanner,
                     string_format("'%s' is already defined", symbol_text(node->name))->bytes);
    }
    node->kind = kind;
}

static value node_value(const struct toml_node *node);

static value table_value(const struct toml_node *table)
{
    struct attrs_builder members;
    attrs_begin(&members);
    for (const struct toml_node *child = table->children; child; child = child->sibling) {
        attrs_add(&members, child->name, node_value(child));
    }
    return attrs_finish(&members);
}

static value array_value(const struct toml_node *array)
{
    struct list *items = list_allocate(array->child_count);
    size_t index = array->child_count;
    for (const struct toml_node *child = array->children; child; child = child->sibling) {
        items->items[--index] = table_value(child);
    }
    return list_value(items);
}

static value node_value(const struct toml_node *node)
{
    if (node->kind == NODE_VALUE) {
        return node->content;
    }
    struct activation level;
    activation_enter(&level, ACTIVATION_NESTED, NULL, 0);
    value result = node->kind == NODE_ARRAY ? array_value(node) : table_value(node);
    activation_leave(&level);
    return result;
}

/* Skips blanks and a comment, and returns whether a newline came next, which it skips too. */
static bool skip_line_end(struct text_scanner *scanner)
{
    toml_skip_blanks(scanner);
    if (*scanner->cursor == '#') {
        while (!toml_is_control(*scanner->cursor)) {
            scanner->cursor++;
        }
    }
    return toml_skip_newline(scanner);
}

static void skip_lines(struct text_scanner *scanner)
{
    while (skip_line_end(scanner)) {
    }
}

static value parse_value(struct toml_parser *parser);

static void parse_pair(struct toml_parser *parser, struct toml_node *table)
{
    struct toml_node *node = parse_child(parser, table);
    while (scanner_skip(&parser->scanner, '.')) {
        define(parser, node, NODE_DOTTED, NODE_DOTTED);
        node = parse_child(parser, node);
    }
    define(parser, node, NODE_VALUE, NODE_NEW);
    if (!scanner_skip(&parser->scanner, '=')) {
        scanner_fail(&parser->scanner, "expected '='");
    }
    toml_skip_blanks(&parser->scanner);
    node->content = parse_value(parser);
    toml_skip_blanks(&parser->scanner);
}

static value parse_inline_table(struct toml_parser *parser)
{
    struct toml_node *table = new_node(parser, NULL, NODE_HEADER);
    void (*skip)(struct text_scanner *) = parser->is_lenient ? skip_lines : toml_skip_blanks;
    do {
        skip(&parser->scanner);
        if (*parser->scanner.cursor == '}' && (parser->is_lenient || !table->child_count)) {
            break;
        }
        parse_pair(parser, table);
        skip(&parser->scanner);
    } while (scanner_skip(&parser->scanner, ','));
    if (!scanner_skip(&parser->scanner, '}')) {
        scanner_fail(&parser->scanner, "expected ',' or '}' on this line");
    }
    return table_value(table);
}

static value parse_array(struct toml_parser *parser)
{
    struct text_scanner *scanner = &parser->scanner;
    struct list_builder items;
    list_begin(&items);
    do {
        skip_lines(scanner);
        if (*scanner->cursor == ']') {
            break;
        }
        list_add(&items, parse_value(parser));
        skip_lines(scanner);
    } while (scanner_skip(scanner, ','));
    if (!scanner_skip(scanner, ']')) {
        scanner_fail(scanner, "expected ',' or ']'");
    }
    return list_finish(&items);
}

/* The length of the date or time at `at`, or 0. Its fields are not checked. */
static size_t date_length(const char *at)
{
    size_t digits = strspn(at, "0123456789");
    if (!(digits == 4 && at[4] == '-') && !(digits == 2 && at[2] == ':')) {
        return 0;
    }
    size_t length = strspn(at, "0123456789-:.+TtZz");
    bool time_follows =
        at[length] == ' ' && digits == 4 && strspn(at + length + 1, "0123456789") == 2;
    return time_follows ? length + 1 + date_length(at + length + 1) : length;
}

static value parse_value(struct toml_parser *parser)
{
    const char *start = parser->scanner.cursor;
    size_t date = parser->is_lenient ? date_length(start) : 0;
    if (date) {
        parser->scanner.cursor += date;
        return value_string(start, date, 0);
    }
    bool is_array = scanner_skip(&parser->scanner, '[');
    if (!is_array && !scanner_skip(&parser->scanner, '{')) {
        return toml_read_scalar(&parser->scanner);
    }
    struct activation level;
    activation_enter(&level, ACTIVATION_NESTED, NULL, 0);
    value nested = is_array ? parse_array(parser) : parse_inline_table(parser);
    activation_leave(&level);
    return nested;
}

/* Starts after the first `[`, and returns the table that the next pairs belong to. */
static struct toml_node *parse_header(struct toml_parser *parser, struct toml_node *root)
{
    bool is_array = scanner_skip(&parser->scanner, '[');
    struct toml_node *node = parse_child(parser, root);
    while (scanner_skip(&parser->scanner, '.')) {
        if (node->kind == NODE_NEW || node->kind == NODE_VALUE) {
            define(parser, node, NODE_IMPLIED, NODE_NEW);
        }
        node = parse_child(parser, node->kind == NODE_ARRAY ? node->children : node);
    }
    if (!scanner_skip_text(&parser->scanner, is_array ? "]]" : "]")) {
        scanner_fail(&parser->scanner, is_array ? "expected ']]'" : "expected ']'");
    }
    if (!is_array) {
        define(parser, node, NODE_HEADER, NODE_IMPLIED);
        return node;
    }
    define(parser, node, NODE_ARRAY, NODE_ARRAY);
    return new_node(parser, node, NODE_HEADER);
}

static value parse_document(const struct string *text, bool is_lenient)
{
    struct toml_parser parser = {scanner_start(text, "TOML"), .is_lenient = is_lenient};
    struct text_scanner *scanner = &parser.scanner;
    struct toml_node *root = new_node(&parser, NULL, NODE_HEADER);
    struct toml_node *table = root;
    for (skip_lines(scanner); *scanner->cursor; skip_lines(scanner)) {
        if (scanner_skip(scanner, '[')) {
            table = parse_header(&parser, root);
        } else {
            parse_pair(&parser, table);
            if (*scanner->cursor == '[') {
                continue; /* TOML wants a new line before a header, but stock Nix does not */
            }
        }
        if (!skip_line_end(scanner) && *scanner->cursor) {
            scanner_fail(scanner, "expected the end of the line");
        }
    }
    return table_value(root);
}

value toml_read_leniently(const struct string *text)
{
    return parse_document(text, true);
}

BUILTIN(builtin_from_toml, "fromTOML", 1, .global = true, .parameters = "text", .strict = STRICT(0),
        .doc = "The set that the TOML 1.0 `text` describes. Dates and times are errors.\n\n"
               "    fromTOML \"[tool]\\nname = 'a'\"  # { tool = { name = \"a\"; }; }")
{
    return parse_document(force_plain_string(arguments[0]), false);
}
