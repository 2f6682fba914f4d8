#include "src/output/terminal.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "store/util/text.h"

bool terminal_is_interactive(int descriptor)
{
    const char *type = getenv("TERM");
    return type && !text_equal(type, "dumb") && isatty(descriptor);
}

bool terminal_has_colour(int descriptor)
{
    const char *refusal = getenv("NO_COLOR");
    return !(refusal && *refusal) && terminal_is_interactive(descriptor);
}

struct terminal_size terminal_size(int descriptor)
{
    struct winsize size;
    if (ioctl(descriptor, TIOCGWINSZ, &size) != 0 || size.ws_col == 0 || size.ws_row == 0)
        return (struct terminal_size){80, 24};
    return (struct terminal_size){size.ws_col, size.ws_row};
}

/* The index of the last byte of the ECMA-48 sequence whose ESC is at `start`. */
static size_t escape_end(struct slice text, size_t start)
{
    size_t i = start + 1;
    if (i < text.length && text.data[i] == '[') {
        for (i++; i < text.length && text.data[i] >= ' ' && text.data[i] < '@';)
            i++;
    } else if (i < text.length && text.data[i] == ']') {
        while (i < text.length && !strchr("\a\x1b\n", text.data[i]))
            i++;
        i += i < text.length && text.data[i] == '\x1b';
    }
    return i;
}

void terminal_append_printable(struct buffer *output, struct slice text, size_t columns)
{
    for (size_t i = 0; i < text.length; i++) {
        unsigned char byte = text.data[i];
        if (byte == '\x1b') {
            i = escape_end(text, i);
        } else if ((byte >= ' ' && byte != 0x7f) || byte == '\n' || byte == '\t') {
            bool starts_character = (byte & 0xc0) != 0x80;
            if (starts_character && columns-- == 0)
                return;
            buffer_append_char(output, (char)byte);
        }
    }
}
