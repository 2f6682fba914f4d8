/* What the readers of JSON and TOML share: a cursor in a document, errors that say where, and
 * UTF-8. A document is a string of the language, so a NUL follows it and there is none inside. */
#pragma once

#include "lang/eval/string.h"

struct text_scanner {
    const struct string *document;
    const char *format; /* its name, for messages */
    const char *cursor;
};

/* Checks that the document is UTF-8, and starts after its byte order mark if it has one. */
struct text_scanner scanner_start(const struct string *document, const char *format);

/* Fails with the problem, and the line and column of the cursor. */
_Noreturn void scanner_fail(const struct text_scanner *scanner, const char *problem);

/* These move past the text if the cursor is at it. */
static inline bool scanner_skip(struct text_scanner *scanner, char byte)
{
    bool found = *scanner->cursor == byte;
    scanner->cursor += found;
    return found;
}

static inline bool scanner_skip_text(struct text_scanner *scanner, const char *text)
{
    bool found = strncmp(scanner->cursor, text, strlen(text)) == 0;
    scanner->cursor += found ? strlen(text) : 0;
    return found;
}

/* The value of a digit in any base up to 16, or 16 for any other byte. */
unsigned digit_value(char byte);

/* Reads exactly `count` hexadecimal digits. */
uint32_t scanner_read_hex(struct text_scanner *scanner, int count);

/* Appends a character that an escape gave. Fails on NUL, and on what is not a Unicode character. */
void scanner_append_character(const struct text_scanner *scanner, struct text *text, uint32_t code);

/* The length of the longest prefix that is valid UTF-8. */
size_t utf8_valid_length(const char *bytes, size_t length);
