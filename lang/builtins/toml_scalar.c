#include "lang/builtins/toml_scalar.h"

#include <math.h>
#include <stdlib.h>

/* After a backslash: if only blanks remain on the line, skips to the next visible character. */
static bool skip_continuation(struct text_scanner *scanner)
{
    struct text_scanner ahead = *scanner;
    toml_skip_blanks(&ahead);
    bool found = false;
    while (toml_skip_newline(&ahead)) {
        toml_skip_blanks(&ahead);
        *scanner = ahead;
        found = true;
    }
    return found;
}

static void read_escape(struct text_scanner *scanner, struct text *text)
{
    static const char letters[] = "\"\\bfnrt";
    static const char meanings[] = "\"\\\b\f\n\r\t";
    const char *letter = memchr(letters, *scanner->cursor, sizeof letters - 1);
    if (letter) {
        scanner->cursor++;
        text_append_char(text, meanings[letter - letters]);
    } else if (scanner_skip(scanner, 'u')) {
        scanner_append_character(scanner, text, scanner_read_hex(scanner, 4));
    } else if (scanner_skip(scanner, 'U')) {
        scanner_append_character(scanner, text, scanner_read_hex(scanner, 8));
    } else {
        scanner_fail(scanner, "unknown escape");
    }
}

/* Reads a run of quotes in a multi-line string, and returns whether it ends the string. Up to two
 * quotes may stand just before the closing three. */
static bool read_quotes(struct text_scanner *scanner, struct text *text, char quote)
{
    const char *start = scanner->cursor;
    size_t count = 0;
    while (count < 5 && scanner_skip(scanner, quote)) {
        count++;
    }
    text_append(text, start, count % 3);
    return count >= 3;
}

/* Starts after the opening quotes. */
static void read_string(struct text_scanner *scanner, struct text *text, char quote, bool multiline)
{
    for (;;) {
        const char *start = scanner->cursor;
        const char *end = start;
        while (*end != quote && (*end != '\\' || quote == '\'') && !toml_is_control(*end)) {
            end++;
        }
        text_append(text, start, (size_t)(end - start));
        scanner->cursor = end;
        if (*end == quote) {
            if (multiline ? read_quotes(scanner, text, quote) : scanner_skip(scanner, quote)) {
                return;
            }
        } else if (scanner_skip(scanner, '\\')) {
            if (!multiline || !skip_continuation(scanner)) {
                read_escape(scanner, text);
            }
        } else if (multiline && toml_skip_newline(scanner)) {
            text_append(text, end, (size_t)(scanner->cursor - end));
        } else {
            scanner_fail(scanner, "a string is not closed, or holds a control character");
        }
    }
}

static bool is_bare(char byte)
{
    return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') ||
           (byte >= '0' && byte <= '9') || byte == '-' || byte == '_';
}

symbol toml_read_key(struct text_scanner *scanner)
{
    const char *start = scanner->cursor;
    if (scanner_skip(scanner, '"') || scanner_skip(scanner, '\'')) {
        struct text text;
        text_begin(&text);
        read_string(scanner, &text, *start, false);
        return symbol_intern(text.bytes, text.length);
    }
    while (is_bare(*scanner->cursor)) {
        scanner->cursor++;
    }
    if (scanner->cursor == start) {
        scanner_fail(scanner, "expected a key");
    }
    return symbol_intern(start, (size_t)(scanner->cursor - start));
}

/* Copies one or more digits, leaving out the single underscores that may stand between them. */
static void read_digits(struct text_scanner *scanner, struct text *digits, unsigned base)
{
    do {
        if (digit_value(*scanner->cursor) >= base) {
            scanner_fail(scanner, "expected a digit");
        }
        text_append_char(digits, *scanner->cursor++);
    } while (scanner_skip(scanner, '_') || digit_value(*scanner->cursor) < base);
}

static value integer_from(const struct text_scanner *scanner, const struct text *digits,
                          unsigned base, bool negative)
{
    uint64_t magnitude = 0;
    for (size_t i = 0; i < digits->length; i++) {
        if (__builtin_mul_overflow(magnitude, base, &magnitude) ||
            __builtin_add_overflow(magnitude, digit_value(digits->bytes[i]), &magnitude) ||
            magnitude > (uint64_t)INT64_MAX + negative) {
            scanner_fail(scanner, "this integer does not fit in 64 bits with a sign");
        }
    }
    return value_int((int64_t)(negative ? -magnitude : magnitude));
}

/* Returns whether there was a fraction or an exponent. */
static bool read_float_parts(struct text_scanner *scanner, struct text *digits)
{
    size_t before = digits->length;
    if (scanner_skip(scanner, '.')) {
        text_append_char(digits, '.');
        read_digits(scanner, digits, 10);
    }
    if (scanner_skip(scanner, 'e') || scanner_skip(scanner, 'E')) {
        bool negative = !scanner_skip(scanner, '+') && scanner_skip(scanner, '-');
        text_append_text(digits, negative ? "e-" : "e");
        read_digits(scanner, digits, 10);
    }
    return digits->length > before;
}

static value read_decimal(struct text_scanner *scanner, struct text *digits)
{
    bool negative = !scanner_skip(scanner, '+') && scanner_skip(scanner, '-');
    if (scanner_skip_text(scanner, "inf")) {
        return value_float(negative ? -INFINITY : INFINITY);
    }
    if (scanner_skip_text(scanner, "nan")) {
        return value_float(negative ? -NAN : NAN);
    }
    if (digit_value(*scanner->cursor) >= 10) {
        scanner_fail(scanner, "expected a value");
    }
    read_digits(scanner, digits, 10);
    if (*scanner->cursor == '-' || *scanner->cursor == ':') {
        scanner_fail(scanner, "the Nix language has no dates or times; put this one in quotes");
    }
    if (digits->length > 1 && digits->bytes[0] == '0') {
        scanner_fail(scanner, "a number cannot start with 0");
    }
    if (!read_float_parts(scanner, digits)) {
        return integer_from(scanner, digits, 10, negative);
    }
    text_append_char(digits, '\0');
    double real = strtod(digits->bytes, NULL);
    if (isinf(real)) {
        scanner_fail(scanner, "this number is too large");
    }
    return value_float(negative ? -real : real);
}

/* 0 if there is none. */
static unsigned read_base_prefix(struct text_scanner *scanner)
{
    if (scanner_skip_text(scanner, "0x")) {
        return 16;
    }
    if (scanner_skip_text(scanner, "0o")) {
        return 8;
    }
    return scanner_skip_text(scanner, "0b") ? 2 : 0;
}

value toml_read_scalar(struct text_scanner *scanner)
{
    struct text text;
    text_begin(&text);
    char first = *scanner->cursor;
    if (first == '"' || first == '\'') {
        bool multiline = scanner->cursor[1] == first && scanner->cursor[2] == first;
        scanner->cursor += multiline ? 3 : 1;
        if (multiline) {
            toml_skip_newline(scanner);
        }
        read_string(scanner, &text, first, multiline);
        return text_finish(&text);
    }
    if (scanner_skip_text(scanner, "true") || scanner_skip_text(scanner, "false")) {
        return value_bool(first == 't');
    }
    unsigned base = read_base_prefix(scanner);
    if (base == 0) {
        return read_decimal(scanner, &text);
    }
    read_digits(scanner, &text, base);
    return integer_from(scanner, &text, base, false);
}
