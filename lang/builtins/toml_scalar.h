/* The strings, numbers and Booleans of TOML 1.0. */
#pragma once

#include "lang/builtins/scanner.h"

/* Reads one part of a key, bare or in quotes. */
symbol toml_read_key(struct text_scanner *scanner);

/* Reads a value that is neither an array nor an inline table. Dates and times are refused. */
value toml_read_scalar(struct text_scanner *scanner);

/* The characters that may appear in neither strings nor comments, which includes the final NUL. */
static inline bool toml_is_control(char byte)
{
    return ((unsigned char)byte < ' ' && byte != '\t') || byte == 0x7f;
}

static inline void toml_skip_blanks(struct text_scanner *scanner)
{
    while (*scanner->cursor == ' ' || *scanner->cursor == '\t') {
        scanner->cursor++;
    }
}

static inline bool toml_skip_newline(struct text_scanner *scanner)
{
    return scanner_skip(scanner, '\n') || scanner_skip_text(scanner, "\r\n");
}
