#include "src/resolve/evaluation.h"

#include "lang/eval/string.h"
#include "store/util/file.h"

#define FIELD(name) offsetof(struct evaluation_flags, name)

static bool apply_string_argument(void *field, const char *const *values,
                                  struct error *error __attribute__((unused)))
{
    struct buffer literal = {0};
    buffer_append_char(&literal, '"');
    for (const char *next = values[1]; *next; next++) {
        if (strchr("\"\\$\r", *next))
            buffer_append_char(&literal, '\\');
        buffer_append_char(&literal, *next == '\r' ? 'r' : *next);
    }
    buffer_append_char(&literal, '"');
    strings_add(field, values[0]);
    strings_add_owned(field, buffer_take(&literal));
    return true;
}

static bool apply_file_argument(void *field, const char *const *values, struct error *error)
{
    AUTO_BUFFER text = {0};
    if (!file_read(AT_FDCWD, values[1], STRING_LIMIT, &text, error))
        return false;
    if (strlen(buffer_text(&text)) != text.length)
        return error_set(error, "'%s' holds a NUL byte, which a string cannot", values[1]);
    return apply_string_argument(field, (const char *[]){values[0], buffer_text(&text)}, error);
}

const struct flag evaluation_argument_flags_table[] = {
    {"arg", 0, FLAG_REPEATED, FIELD(arguments), "NAME EXPR",
     .help = "pass this argument to functions that take it"},
    {"argstr", 0, FLAG_CUSTOM, FIELD(arguments), "NAME TEXT", .apply = apply_string_argument,
     .help = "the same, with a string"},
    {"arg-from-file", 0, FLAG_CUSTOM, FIELD(arguments), "NAME FILE", .apply = apply_file_argument,
     .help = "the same, with the text of a file"},
    {"include", 'I', FLAG_REPEATED, FIELD(search_path), "[NAME=]PATH",
     .help = "look there for <NAME>"},
    {"impure", 0, FLAG_SWITCH, FIELD(impure),
     .help = "let kiln.nix read the environment, and files outside the project"},
    {0},
};

const struct flag evaluation_flags_table[] = {
    {"file", 'f', FLAG_TEXT, FIELD(file), "FILE",
     .help = "take attributes from this file, not from the nearest kiln.nix"},
    {"expr", 0, FLAG_TEXT, FIELD(expression), "EXPR", .help = "take them from this expression"},
    {.type = FLAG_GROUP, .group = evaluation_argument_flags_table},
    {0},
};
