/* JSON goes straight to values. A general library would build a tree first, and would not tell
 * integers from floats as stock Nix does. */
#include "lang/builtins/from_json.h"

#include "lang/builtins/scanner.h"
#include "lang/eval/builtin.h"
#include "lang/eval/failure.h"
#include "lang/eval/force.h"
#include "store/util/slice.h"

#include <math.h>
#include <stdlib.h>

static value parse_value(struct text_scanner *scanner);

static void skip_space(struct text_scanner *scanner)
{
    const char *cursor = scanner->cursor;
    while (*cursor == ' ' || *cursor == '\n' || *cursor == '\t' || *cursor == '\r') {
        cursor++;
    }
    scanner->cursor = cursor;
}

static bool skip_token(struct text_scanner *scanner, char token)
{
    skip_space(scanner);
    return scanner_skip(scanner, token);
}

static void parse_escape(struct text_scanner *scanner, struct text *text)
{
    static const char letters[] = "\"\\/bfnrt";
    static const char meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = memchr(letters, *scanner->cursor, sizeof letters - 1);
    if (letter) {
        scanner->cursor++;
        text_append_char(text, meanings[letter - letters]);
        return;
    }
    if (!scanner_skip(scanner, 'u')) {
        scanner_fail(scanner, "unknown escape");
    }
    uint32_t code = scanner_read_hex(scanner, 4);
    if ((code & 0xfc00) == 0xd800 && scanner_skip_text(scanner, "\\u")) {
        uint32_t low = scanner_read_hex(scanner, 4);
        if ((low & 0xfc00) == 0xdc00) {
            code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
        }
    }
    scanner_append_character(scanner, text, code);
}

/* Starts after the opening quote. The result lies in the document, or in `text` if it has escapes.
 */
static struct slice parse_string(struct text_scanner *scanner, struct text *text)
{
    text_begin(text);
    for (;;) {
        const char *start = scanner->cursor;
        const char *end = start;
        while ((unsigned char)*end >= ' ' && *end != '"' && *end != '\\') {
            end++;
        }
        scanner->cursor = end;
        struct slice plain = {start, (size_t)(end - start)};
        bool closed = scanner_skip(scanner, '"');
        if (closed && text->length == 0) {
            return plain;
        }
        text_append(text, plain.data, plain.length);
        if (closed) {
            return (struct slice){text->bytes, text->length};
        }
        if (!scanner_skip(scanner, '\\')) {
            scanner_fail(scanner, "a string is not closed, or holds a control character");
        }
        parse_escape(scanner, text);
    }
}

static value parse_string_value(struct text_scanner *scanner)
{
    struct text text;
    struct slice string = parse_string(scanner, &text);
    return value_string(string.data, string.length, 0);
}

static symbol parse_key(struct text_scanner *scanner)
{
    if (!skip_token(scanner, '"')) {
        scanner_fail(scanner, "expected a key in double quotes");
    }
    struct text text;
    struct slice key = parse_string(scanner, &text);
    if (!skip_token(scanner, ':')) {
        scanner_fail(scanner, "expected ':'");
    }
    return symbol_intern(key.data, key.length);
}

/* Returns false if the digits do not fit in 64 bits. */
static bool parse_digits(struct text_scanner *scanner, uint64_t *number)
{
    const char *start = scanner->cursor;
    bool overflow = false;
    for (*number = 0; *scanner->cursor >= '0' && *scanner->cursor <= '9'; scanner->cursor++) {
        overflow |= __builtin_mul_overflow(*number, 10, number);
        overflow |= __builtin_add_overflow(*number, *scanner->cursor - '0', number);
    }
    if (scanner->cursor == start) {
        scanner_fail(scanner, "expected a digit");
    }
    return !overflow;
}

/* Returns whether there was a fraction or an exponent. */
static bool skip_float_parts(struct text_scanner *scanner)
{
    const char *start = scanner->cursor;
    uint64_t ignored = 0;
    if (scanner_skip(scanner, '.')) {
        parse_digits(scanner, &ignored);
    }
    if (scanner_skip(scanner, 'e') || scanner_skip(scanner, 'E')) {
        if (!scanner_skip(scanner, '+')) {
            scanner_skip(scanner, '-');
        }
        parse_digits(scanner, &ignored);
    }
    return scanner->cursor > start;
}

/* As in stock Nix, an integer that fits neither int64_t nor uint64_t becomes a float, while one
 * that fits only uint64_t is an error. */
static value parse_number(struct text_scanner *scanner)
{
    const char *start = scanner->cursor;
    bool negative = scanner_skip(scanner, '-');
    uint64_t magnitude = 0;
    bool fits = scanner_skip(scanner, '0') || parse_digits(scanner, &magnitude);
    if (!skip_float_parts(scanner) && fits) {
        if (magnitude <= (uint64_t)INT64_MAX + negative) {
            return value_int((int64_t)(negative ? -magnitude : magnitude));
        }
        if (!negative) {
            scanner_fail(scanner, "this integer does not fit in 64 bits with a sign");
        }
    }
    double real = strtod(start, NULL);
    if (isinf(real)) {
        scanner_fail(scanner, "this number is too large");
    }
    return value_float(real);
}

static value parse_array(struct text_scanner *scanner)
{
    struct list_builder items;
    list_begin(&items);
    if (!skip_token(scanner, ']')) {
        do {
            list_add(&items, parse_value(scanner));
        } while (skip_token(scanner, ','));
        if (!scanner_skip(scanner, ']')) {
            scanner_fail(scanner, "expected ',' or ']'");
        }
    }
    return list_finish(&items);
}

static value parse_object(struct text_scanner *scanner)
{
    struct attrs_builder members;
    attrs_begin(&members);
    if (!skip_token(scanner, '}')) {
        do {
            symbol key = parse_key(scanner);
            attrs_add(&members, key, parse_value(scanner));
        } while (skip_token(scanner, ','));
        if (!scanner_skip(scanner, '}')) {
            scanner_fail(scanner, "expected ',' or '}'");
        }
    }
    return attrs_finish_last(&members);
}

static value parse_value(struct text_scanner *scanner)
{
    if (skip_token(scanner, '"')) {
        return parse_string_value(scanner);
    }
    char first = *scanner->cursor;
    if (first == '[' || first == '{') {
        scanner->cursor++;
        struct activation level;
        activation_enter(&level, ACTIVATION_NESTED, NULL, 0);
        value nested = first == '[' ? parse_array(scanner) : parse_object(scanner);
        activation_leave(&level);
        return nested;
    }
    if (first == '-' || (first >= '0' && first <= '9')) {
        return parse_number(scanner);
    }
    if (scanner_skip_text(scanner, "true") || scanner_skip_text(scanner, "false")) {
        return value_bool(first == 't');
    }
    if (!scanner_skip_text(scanner, "null")) {
        scanner_fail(scanner, "expected a value");
    }
    return VALUE_NULL;
}

value from_json(const struct string *text)
{
    struct text_scanner scanner = scanner_start(text, "JSON");
    value result = parse_value(&scanner);
    skip_space(&scanner);
    if (*scanner.cursor) {
        scanner_fail(&scanner, "there is more text after the value");
    }
    return result;
}

BUILTIN(builtin_from_json, "fromJSON", 1, .parameters = "text", .strict = STRICT(0),
        .doc = "The value that the JSON `text` describes. A number with a fraction or an exponent "
               "is a float. Of two members with the same key, the later is kept.\n\n"
               "    builtins.fromJSON ''{\"a\": [1, 2.5]}''  # { a = [ 1 2.5 ]; }")
{
    return from_json(force_plain_string(arguments[0]));
}
