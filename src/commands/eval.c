#include <stdio.h>
#include <unistd.h>

#include "lang/builtins/to_json.h"
#include "lang/eval/call.h"
#include "lang/eval/coerce.h"
#include "lang/eval/force.h"
#include "lang/eval/print.h"
#include "src/output/terminal.h"
#include "src/resolve/flake/operand.h"
#include "src/resolve/flake/subject.h"
#include "src/resolve/selection.h"

struct eval_flags {
    struct evaluation_flags evaluation;
    char *apply;
    bool json;
    bool raw;
    bool pretty;
    bool compact;
};

struct eval_request {
    struct invocation *invocation;
    const struct eval_flags *flags;
    const char *operand;
    struct buffer printed; /* shown once the store paths in it are valid */
};

static void print(value found, void *data)
{
    struct eval_request *request = data;
    const struct eval_flags *flags = request->flags;
    value result = flags->evaluation.arguments.count ? selection_call(found) : force(found);
    if (flags->apply)
        result = call(evaluation_load_expression(flags->apply), result);
    struct text text;
    text_begin(&text);
    if (flags->raw)
        coerce_append(&text, result, COERCE_COPY);
    else if (flags->json)
        to_json(
            &text, result,
            TO_JSON_SHARE |
                (!flags->compact && (flags->pretty || isatty(STDOUT_FILENO)) ? TO_JSON_INDENT : 0));
    else
        print_value(
            &text, result,
            (struct print_options){.force = true, .colour = terminal_has_colour(STDOUT_FILENO)});
    if (!flags->raw)
        text_append_char(&text, '\n');
    buffer_append(&request->printed, text.bytes, text.length);
}

static void evaluate(void *data)
{
    const struct eval_request *request = data;
    const struct evaluation_flags *flags = &request->flags->evaluation;
    if (flags->has_flake) {
        struct flake_selection chosen =
            flake_select(request->invocation, flags, request->operand, PURPOSE_PACKAGE);
        selection_follow(chosen.outputs, chosen.attribute_path, print, data);
    } else {
        selection_follow(evaluation_subject(), installable_without_flake(request->operand), print,
                         data);
    }
}

static bool run(struct invocation *invocation, struct error *error)
{
    struct eval_flags *flags = invocation->flags;
    const struct strings *operands = &invocation->operands;
    if (operands->count > 1)
        return error_set(error, "'kiln eval' takes one attribute path, not %zu", operands->count);
    if (flags->raw && flags->json)
        return error_set(error, "--raw and --json exclude each other");
    const char *operand = operands->count ? operands->items[0] : "";
    flags->evaluation.has_flake = operand_is_flake(&flags->evaluation, operand);
    struct eval_request request = {invocation, flags, operand, {0}};
    bool succeeded = evaluation_run(invocation, &flags->evaluation, evaluate, &request, error);
    if (succeeded)
        fwrite(buffer_text(&request.printed), 1, request.printed.length, stdout);
    buffer_free(&request.printed);
    return succeeded;
}

#define FIELD(name) offsetof(struct eval_flags, name)

static const struct flag flags[] = {
    {"apply", 0, FLAG_TEXT, FIELD(apply), "EXPR", .help = "pass the value through this function"},
    {"json", 0, FLAG_SWITCH, FIELD(json), .help = "print JSON"},
    {"pretty", 0, FLAG_SWITCH, FIELD(pretty), .help = "indent JSON, as on a terminal"},
    {"no-pretty", 0, FLAG_SWITCH, FIELD(compact), .help = "print JSON on one line, as in a pipe"},
    {"raw", 0, FLAG_SWITCH, FIELD(raw), .help = "print a string without quotes or a newline"},
    {"read-only", 0, FLAG_SWITCH, FIELD(evaluation.read_only),
     .help = "compute store paths, and write nothing to the store"},
    {.type = FLAG_GROUP, .offset = FIELD(evaluation), .group = evaluation_flags_table},
    {0},
};

const struct command command_eval = {
    .name = "eval",
    .operands = "[ATTRIBUTE | FLAKE#ATTRIBUTE]",
    .summary = "evaluate an expression and print its value",
    .examples = "kiln eval --expr '1 + 2'\n"
                "kiln eval -f '<kiln>' --raw examples.hello.name\n"
                "kiln eval -f '<kiln>' examples --apply builtins.attrNames --json",
    .flags = flags,
    .flags_size = sizeof(struct eval_flags),
    .run = run,
};
