#include <stdio.h>

#include "lang/builtins/to_json.h"
#include "lang/builtins/to_xml.h"
#include "lang/eval/coerce.h"
#include "lang/eval/force.h"
#include "lang/eval/print.h"
#include "src/cli/invocation.h"
#include "src/resolve/evaluation.h"
#include "src/resolve/selection.h"
#include "store/local/gc/roots.h"
#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"

struct instantiate_flags {
    struct evaluation_flags evaluation;
    struct strings attributes;
    char *root;
    bool expressions;
    bool eval;
    bool parse;
    bool find_file;
    bool strict;
    bool json;
    bool xml;
    bool raw;
    bool location;
    bool read_write;
    bool indirect;
};

struct instantiation {
    const struct instantiate_flags *flags;
    const struct strings *operands;
    struct strings derivations; /* "PATH.drv", or "PATH.drv!OUTPUT" */
};

static void show_value(value found, void *data)
{
    const struct instantiate_flags *flags = ((const struct instantiation *)data)->flags;
    value result = flags->evaluation.arguments.count ? selection_call(found) : force(found);
    struct text text;
    text_begin(&text);
    if (flags->raw)
        coerce_append(&text, result, COERCE_COPY);
    else if (flags->xml)
        to_xml(&text, result,
               (flags->strict ? 0 : TO_XML_LAZY) | (flags->location ? TO_XML_LOCATIONS : 0));
    else if (flags->json)
        to_json(&text, result, TO_JSON_COPY | (flags->strict ? TO_JSON_SHARE : TO_JSON_LAZY));
    else
        print_plain(&text, result, flags->strict);
    if (!flags->raw && !flags->xml)
        text_append_char(&text, '\n');
    fwrite(text.bytes, 1, text.length, stdout);
}

static void note_derivation(struct attrs *derivation, const char *path,
                            const char *label __attribute__((unused)), void *data)
{
    const char *output = force_plain_string(attrs_require(derivation, SYMBOL("outputName")))->bytes;
    strings_add_owned(&((struct instantiation *)data)->derivations,
                      text_equal(output, "out") ? text_copy(path)
                                                : text_format("%s!%s", path, output));
}

static void note_derivations(value found, void *data)
{
    selection_each_derivation(found, "", true, note_derivation, data);
}

static void process(struct instantiation *instantiation, value root)
{
    const struct instantiate_flags *flags = instantiation->flags;
    VECTOR_EACH (attribute, &flags->attributes)
        selection_follow(root, *attribute, flags->eval ? show_value : note_derivations,
                         instantiation);
}

static void process_operands(void *data)
{
    struct instantiation *instantiation = data;
    const struct instantiate_flags *flags = instantiation->flags;
    if (instantiation->operands->count == 0)
        process(instantiation, evaluation_subject());
    VECTOR_EACH (operand, instantiation->operands) {
        if (flags->find_file)
            puts(evaluation_locate(string_format("<%s>", *operand)->bytes));
        else if (flags->parse)
            puts(as_string(evaluation_parse(*operand, flags->expressions))->bytes);
        else if (flags->expressions && !text_equal(*operand, "-"))
            process(instantiation, evaluation_load_expression(*operand));
        else
            process(instantiation, evaluation_load_file(*operand));
    }
}

/* The roots after the first are LINK-2, LINK-3 and so on. */
static bool print_rooted(struct invocation *invocation, const char *root, size_t index,
                         const char *derivation, struct error *error)
{
    struct store *store = NULL;
    AUTO_FREE char *link = NULL;
    AUTO_FREE char *name = index ? text_format("%s-%zu", root, index + 1) : text_copy(root);
    AUTO_FREE char *path = slice_copy((struct slice){derivation, strcspn(derivation, "!")});
    if (!invocation_store(invocation, &store, error) || !path_absolute(name, &link, error) ||
        !store_add_root(store, link, path, error))
        return false;
    printf("%s%s\n", link, derivation + strlen(path));
    return true;
}

static bool run(struct invocation *invocation, struct error *error)
{
    struct instantiate_flags *flags = invocation->flags;
    struct strings *operands = &invocation->operands;
    if (operands->count == 0 && (flags->expressions || flags->find_file))
        return error_set(error, "%s",
                         flags->find_file ? "--find-file needs a name"
                                          : "--expr needs an expression");
    if (operands->count == 0 && (flags->parse || file_exists(AT_FDCWD, "default.nix")))
        strings_add(operands, ".");
    if (flags->attributes.count == 0)
        strings_add(&flags->attributes, "");
    struct evaluation_flags evaluation = flags->evaluation;
    evaluation.read_only |= flags->eval && !flags->read_write;
    evaluation.projectless = operands->count > 0;
    if (operands->count == 1 && !flags->expressions && !flags->find_file)
        evaluation.file = operands->items[0];

    struct instantiation instantiation = {.flags = flags, .operands = operands};
    bool succeeded =
        evaluation_run(invocation, &evaluation, process_operands, &instantiation, error);
    AUTO_STRINGS derivations = instantiation.derivations;
    for (size_t i = 0; succeeded && i < derivations.count; i++) {
        if (flags->root)
            succeeded = print_rooted(invocation, flags->root, i, derivations.items[i], error);
        else
            puts(derivations.items[i]);
    }
    return succeeded;
}

#define FIELD(name) offsetof(struct instantiate_flags, name)

static const struct flag flags[] = {
    {"attr", 'A', FLAG_REPEATED, FIELD(attributes), "PATH", .help = "select this attribute"},
    {"expr", 'E', FLAG_SWITCH, FIELD(expressions), .help = "take expressions in place of files"},
    {"eval", 0, FLAG_SWITCH, FIELD(eval),
     .help = "print the value, and write nothing to the store"},
    {"eval-only", 0, FLAG_SWITCH, FIELD(eval), .help = "another name for --eval"},
    {"parse", 0, FLAG_SWITCH, FIELD(parse), .help = "check the syntax, and print the expression"},
    {"find-file", 0, FLAG_SWITCH, FIELD(find_file), .help = "print the path of each <FILE>"},
    {"strict", 0, FLAG_SWITCH, FIELD(strict),
     .help = "with --eval, evaluate inside lists and sets"},
    {"json", 0, FLAG_SWITCH, FIELD(json), .help = "with --eval, print JSON"},
    {"xml", 0, FLAG_SWITCH, FIELD(xml), .help = "with --eval, print XML"},
    {"raw", 0, FLAG_SWITCH, FIELD(raw), .help = "with --eval, print a string as it is"},
    {"location", 0, FLAG_SWITCH, FIELD(location), .initial = "true",
     .help = "with --xml, say where things are defined"},
    {"read-write-mode", 0, FLAG_SWITCH, FIELD(read_write),
     .help = "with --eval, write to the store all the same"},
    {"readonly-mode", 0, FLAG_SWITCH, FIELD(evaluation.read_only),
     .help = "compute the paths, and write nothing to the store"},
    {"add-root", 0, FLAG_TEXT, FIELD(root), "LINK",
     .help = "make a link to each .drv file, which keeps it from the collector"},
    {"indirect", 0, FLAG_SWITCH, FIELD(indirect),
     .help = "accepted for older scripts; does nothing"},
    {.type = FLAG_GROUP, .offset = FIELD(evaluation), .group = evaluation_argument_flags_table},
    {0},
};

const struct command command_instantiate = {
    .name = "instantiate",
    .operands = "[FILE...]",
    .summary = "write the .drv files of an expression, as nix-instantiate does",
    .description = "Evaluates each file, writes the derivations that it describes to the store,\n"
                   "and prints their paths. FILE may also be '<name>', the URL of an archive, or\n"
                   "'-'. The default is ./default.nix, or else the nearest kiln.nix.",
    .examples = "kiln instantiate '<kiln>' -A examples.hello\n"
                "kiln instantiate --eval --strict --json -E '{ answer = 6 * 7; }'",
    .flags = flags,
    .flags_size = sizeof(struct instantiate_flags),
    .run = run,
};
