#include "lang/builtins/scanner.h"

#include "lang/eval/failure.h"

static bool is_character(uint32_t code)
{
    return code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
}

static size_t encoded_length(uint32_t code)
{
    return 1U + (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
}

/* For a sequence that does not start with ASCII; 0 if it is invalid. */
static size_t sequence_length(const unsigned char *bytes, size_t available)
{
    size_t length = (size_t)__builtin_clz(~((unsigned)bytes[0] << 24));
    if (length < 2 || length > 4 || length > available) {
        return 0;
    }
    uint32_t code = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80) {
            return 0;
        }
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    return is_character(code) && encoded_length(code) == length ? length : 0;
}

size_t utf8_valid_length(const char *bytes, size_t length)
{
    size_t done = 0;
    while (done < length) {
        uint64_t word = UINT64_MAX;
        if (length - done >= sizeof word) {
            memcpy(&word, bytes + done, sizeof word);
        }
        const unsigned char *next = (const unsigned char *)bytes + done;
        size_t step = sizeof word;
        if (word & UINT64_C(0x8080808080808080)) {
            step = *next < 0x80 ? 1 : sequence_length(next, length - done);
        }
        if (step == 0) {
            break;
        }
        done += step;
    }
    return done;
}

struct text_scanner scanner_start(const struct string *document, const char *format)
{
    size_t valid = utf8_valid_length(document->bytes, document->length);
    struct text_scanner scanner = {document, format, document->bytes + valid};
    if (valid < document->length) {
        scanner_fail(&scanner, "the text is not UTF-8");
    }
    scanner.cursor = document->bytes;
    scanner_skip_text(&scanner, "\xef\xbb\xbf");
    return scanner;
}

void scanner_fail(const struct text_scanner *scanner, const char *problem)
{
    size_t line = 1;
    size_t column = 1;
    for (const char *byte = scanner->document->bytes; byte < scanner->cursor; byte++) {
        line += *byte == '\n';
        column = *byte == '\n' ? 1 : column + 1;
    }
    fail("invalid %s at line %zu, column %zu%s: %s", scanner->format, line, column,
         *scanner->cursor ? "" : " (its end)", problem);
}

unsigned digit_value(char byte)
{
    if (byte >= '0' && byte <= '9') {
        return (unsigned)(byte - '0');
    }
    int letter = byte | 0x20;
    return letter >= 'a' && letter <= 'f' ? (unsigned)(letter - 'a' + 10) : 16;
}

uint32_t scanner_read_hex(struct text_scanner *scanner, int count)
{
    uint32_t number = 0;
    for (int i = 0; i < count; i++, scanner->cursor++) {
        unsigned digit = digit_value(*scanner->cursor);
        if (digit >= 16) {
            scanner_fail(scanner, "expected a hexadecimal digit");
        }
        number = number << 4 | digit;
    }
    return number;
}

void scanner_append_character(const struct text_scanner *scanner, struct text *text, uint32_t code)
{
    if (code == 0) {
        scanner_fail(scanner, "a string of the Nix language cannot hold a NUL");
    }
    if (!is_character(code)) {
        scanner_fail(scanner, "this escape is not a Unicode character");
    }
    size_t length = encoded_length(code);
    char bytes[4];
    for (size_t i = length - 1; i > 0; i--, code >>= 6) {
        bytes[i] = (char)(0x80 | (code & 0x3f));
    }
    bytes[0] = (char)(length == 1 ? code : (0xff00U >> length & 0xff) | code);
    text_append(text, bytes, length);
}
