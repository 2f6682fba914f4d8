/* The text is copied once, and its strings are unescaped and terminated in place. */
#include "store/format/derivation.h"
#include "store/util/text.h"

struct derivation_parser {
    char *start;
    char *next; /* the text ends in NUL, and holds no other */
    struct derivation *derivation;
    struct error *error;
};

static bool fail_here(struct derivation_parser *parser, const char *what)
{
    return error_set(parser->error, "%s at byte %td", what, parser->next - parser->start);
}

static bool accept(struct derivation_parser *parser, char wanted)
{
    if (*parser->next != wanted)
        return false;
    parser->next++;
    return true;
}

static bool expect(struct derivation_parser *parser, char wanted)
{
    return accept(parser, wanted) || error_set(parser->error, "expected '%c' at byte %td", wanted,
                                               parser->next - parser->start);
}

static char unescape(char escaped)
{
    switch (escaped) {
    case 'n': return '\n';
    case 'r': return '\r';
    case 't': return '\t';
    default: return escaped;
    }
}

static bool parse_string(struct derivation_parser *parser, const char **string)
{
    *string = "";
    if (!expect(parser, '"'))
        return false;
    char *end = parser->next;
    *string = end;
    for (;;) {
        size_t run = strcspn(parser->next, "\"\\");
        if (end != parser->next)
            memmove(end, parser->next, run);
        end += run;
        parser->next += run;
        if (accept(parser, '"')) {
            *end = '\0';
            return true;
        }
        if (!accept(parser, '\\') || *parser->next == '\0')
            return fail_here(parser, "a string is cut short");
        *end++ = unescape(*parser->next++);
    }
}

static bool parse_path(struct derivation_parser *parser, const char **path)
{
    return parse_string(parser, path) && store_path_check(slice_of(*path), parser->error);
}

static bool parse_list(struct derivation_parser *parser,
                       bool (*parse_item)(struct derivation_parser *parser))
{
    if (!expect(parser, '['))
        return false;
    if (accept(parser, ']'))
        return true;
    do {
        if (!parse_item(parser))
            return false;
    } while (accept(parser, ','));
    return expect(parser, ']');
}

/* Checks the last two items of a vector whose items start with their key. */
static bool check_order(struct derivation_parser *parser, const void *items, size_t count,
                        size_t size)
{
    if (count < 2)
        return true;
    const char *last = (const char *)items + (count - 1) * size;
    return strcmp(*(const char *const *)(last - size), *(const char *const *)last) < 0 ||
           fail_here(parser, "an item is repeated or out of order");
}

#define CHECK_ORDER(parser, vector) \
    check_order(parser, (vector).items, (vector).count, sizeof *(vector).items)

static bool parse_fixed_hash(struct derivation_parser *parser, struct slice method,
                             const char *digits)
{
    struct content_address *fixed = &parser->derivation->fixed;
    fixed->method = slice_skip_prefix(&method, "r:") ? CONTENT_NAR : CONTENT_FLAT;
    enum hash_algorithm algorithm;
    return hash_algorithm_parse(method, &algorithm, parser->error) &&
           hash_parse(slice_of(digits), algorithm, &fixed->hash, parser->error);
}

static bool parse_output(struct derivation_parser *parser)
{
    struct derivation_output output;
    const char *method;
    const char *digits;
    if (!expect(parser, '(') || !parse_string(parser, &output.name) || !expect(parser, ',') ||
        !parse_string(parser, &output.path) || !expect(parser, ',') ||
        !parse_string(parser, &method) || !expect(parser, ',') || !parse_string(parser, &digits) ||
        !expect(parser, ')'))
        return false;
    if (!*output.path)
        return error_set(parser->error, "its output paths are not known in advance, which is an "
                                        "experimental feature of Nix that kiln does not have");
    if (!store_name_check(slice_of(output.name), parser->error) ||
        !store_path_check(slice_of(output.path), parser->error))
        return false;
    if ((*method || *digits) && !parse_fixed_hash(parser, slice_of(method), digits))
        return false;
    VECTOR_PUSH(&parser->derivation->outputs, output);
    return CHECK_ORDER(parser, parser->derivation->outputs);
}

static bool parse_input_output(struct derivation_parser *parser)
{
    struct derivation *derivation = parser->derivation;
    struct derivation_input *input = &derivation->inputs.items[derivation->inputs.count - 1];
    const char *name;
    if (!parse_string(parser, &name) || !store_name_check(slice_of(name), parser->error))
        return false;
    VECTOR_PUSH(&input->outputs, name);
    return CHECK_ORDER(parser, input->outputs);
}

static bool parse_input(struct derivation_parser *parser)
{
    struct derivation_input input = {0};
    if (!expect(parser, '(') || !parse_path(parser, &input.path) || !expect(parser, ','))
        return false;
    if (!store_path_is_derivation(input.path))
        return error_set(parser->error, "its input '%s' is not a derivation", input.path);
    VECTOR_PUSH(&parser->derivation->inputs, input);
    return CHECK_ORDER(parser, parser->derivation->inputs) &&
           parse_list(parser, parse_input_output) && expect(parser, ')');
}

static bool parse_source(struct derivation_parser *parser)
{
    const char *path;
    if (!parse_path(parser, &path))
        return false;
    VECTOR_PUSH(&parser->derivation->sources, path);
    return CHECK_ORDER(parser, parser->derivation->sources);
}

/* Nix prints it without escapes, so one that needs them has no text to hash. */
static bool parse_system(struct derivation_parser *parser)
{
    const char **system = &parser->derivation->system;
    return parse_string(parser, system) &&
           (!strpbrk(*system, "\"\\") || fail_here(parser, "the system has a quote or backslash"));
}

static bool parse_argument(struct derivation_parser *parser)
{
    const char *argument;
    if (!parse_string(parser, &argument))
        return false;
    VECTOR_PUSH(&parser->derivation->arguments, argument);
    return true;
}

static bool parse_variable(struct derivation_parser *parser)
{
    struct derivation_variable variable;
    if (!expect(parser, '(') || !parse_string(parser, &variable.name) || !expect(parser, ',') ||
        !parse_string(parser, &variable.value) || !expect(parser, ')'))
        return false;
    VECTOR_PUSH(&parser->derivation->environment, variable);
    return CHECK_ORDER(parser, parser->derivation->environment);
}

static bool parse_fields(struct derivation_parser *parser)
{
    struct derivation *derivation = parser->derivation;
    if (!text_starts_with(parser->next, "Derive("))
        return error_set(parser->error, "it does not start with 'Derive('");
    parser->next += strlen("Derive(");
    return parse_list(parser, parse_output) && expect(parser, ',') &&
           parse_list(parser, parse_input) && expect(parser, ',') &&
           parse_list(parser, parse_source) && expect(parser, ',') && parse_system(parser) &&
           expect(parser, ',') && parse_string(parser, &derivation->builder) &&
           expect(parser, ',') && parse_list(parser, parse_argument) && expect(parser, ',') &&
           parse_list(parser, parse_variable) && expect(parser, ')') &&
           (*parser->next == '\0' || fail_here(parser, "text follows the end"));
}

static bool check_outputs(const struct derivation *derivation, struct error *error)
{
    if (derivation->outputs.count == 0)
        return error_set(error, "it has no output");
    if (derivation_is_fixed(derivation) &&
        (derivation->outputs.count > 1 || !text_equal(derivation->outputs.items[0].name, "out")))
        return error_set(error, "it has a fixed hash, so its only output must be 'out'");
    return true;
}

bool derivation_parse(struct slice text, const char *path, struct derivation *derivation,
                      struct error *error)
{
    *derivation = (struct derivation){0};
    if (!store_path_check(slice_of(path), error))
        return false;
    struct slice name = slice_of(store_path_name(path));
    if (!slice_skip_suffix(&name, ".drv"))
        return error_set(error, "'%s' is not a derivation: its name does not end in .drv", path);
    if (memchr(text.data, '\0', text.length))
        return error_set(error, "derivation '%s' holds a NUL byte", path);

    char *storage = memory_zeroed(name.length + text.length + 2, 1);
    derivation->storage = storage;
    derivation->name = memcpy(storage, name.data, name.length);
    char *start = memcpy(storage + name.length + 1, text.data, text.length);
    struct derivation_parser parser = {start, start, derivation, error};
    return (parse_fields(&parser) && check_outputs(derivation, error)) ||
           error_context(error, "cannot read derivation '%s'", path);
}
