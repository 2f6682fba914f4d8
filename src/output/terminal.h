/* What the user's terminal can show, and how to show foreign text on it safely. */
#pragma once

#include "store/util/buffer.h"

#define STYLE_BOLD "\x1b[1m"
#define STYLE_FAINT "\x1b[2m"
#define STYLE_RED "\x1b[1;31m"
#define STYLE_YELLOW "\x1b[1;33m"
#define STYLE_PLAIN "\x1b[0m"

/* Whether the descriptor is a terminal that can move its cursor. */
bool terminal_is_interactive(int descriptor);

/* Honours NO_COLOR. */
bool terminal_has_colour(int descriptor);

struct terminal_size {
    unsigned columns;
    unsigned rows;
};
struct terminal_size terminal_size(int descriptor);

/* Appends at most `columns` characters of `text`, leaving out escape sequences and every control
 * character but newline and tab, so that a build's output cannot command the terminal. */
void terminal_append_printable(struct buffer *output, struct slice text, size_t columns);
