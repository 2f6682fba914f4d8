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

/* How many bytes the UTF-8 character that starts `text` has; 0 if none does. */
static size_t character_length(struct slice text)
{
    unsigned char first = text.data[0];
    size_t length = first < 0x80 ? 1 : first < 0xc2 ? 0 : first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
    for (size_t i = 1; i < length; i++)
        if (i == text.length || (text.data[i] & 0xc0) != 0x80)
            return 0;
    return length;
}

void terminal_append_printable(struct buffer *output, struct slice text, size_t columns)
{
    for (size_t i = 0; i < text.length; i++) {
        if (text.data[i] == '\x1b') {
            i = escape_end(text, i);
            continue;
        }
        struct slice character = {text.data + i, text.length - i};
        character.length = character_length(character) ?: 1;
        i += character.length - 1;
        /* 0x80 to 0x9f are controls too, whether as bytes or as U+0080 to U+009F. */
        unsigned char code = character.data[character.length == 2 && character.data[0] == '\xc2'];
        if ((code < ' ' && code != '\n' && code != '\t') || (code >= 0x7f && code < 0xa0))
            continue;
        if (columns-- == 0)
            return;
        buffer_append_slice(output, character);
    }
}
