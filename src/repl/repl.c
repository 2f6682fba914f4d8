/* A session is one run of the evaluator. Reloading starts another, in which no file has been read
 * yet, and replays the lines that defined variables. */
#include "src/repl/repl.h"

#include "lang/eval/call.h"
#include "lang/eval/evaluator.h"
#include "lang/eval/failure.h"
#include "lang/eval/force.h"
#include "lang/eval/print.h"
#include "lang/eval/report.h"
#include "lang/syntax/lexer.h"
#include "src/output/terminal.h"
#include "src/repl/completion.h"
#include "src/repl/documentation.h"
#include "src/repl/editor.h"
#include "src/resolve/flake/operand.h"
#include "src/resolve/flake/subject.h"
#include "src/resolve/selection.h"
#include "store/util/path.h"
#include "store/util/text.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

struct repl {
    struct invocation *invocation;
    const struct evaluation_flags *flags;
    char *directory;
    bool interactive;
    struct strings definitions; /* the entries that changed the scope */
    struct buffer entry;        /* the lines typed since the last complete entry */
    value *scope;               /* a set, on the evaluator's stack where the collector sees it */
    enum { REPL_READING, REPL_RELOADING, REPL_FINISHED } state;
};

static struct source_text source_of(const struct repl *repl, const char *expression)
{
    return (struct source_text){"«repl»", repl->directory, expression, strlen(expression)};
}

static value evaluate(const struct repl *repl, const char *expression)
{
    struct source_text source = source_of(repl, expression);
    return evaluate_source(&source, *repl->scope);
}

static void show(value any, unsigned max_depth)
{
    struct print_options options = {.force = true, .indent = true, .max_depth = max_depth};
    options.colour = terminal_has_colour(STDOUT_FILENO);
    struct text text;
    text_begin(&text);
    print_value(&text, any, options);
    text_append_char(&text, '\n');
    fwrite(text.bytes, 1, text.length, stdout);
}

static void add_variables(struct repl *repl, value set)
{
    struct attrs *added = force_attrs(call_automatically(set, as_attrs(evaluation_arguments())));
    *repl->scope = attrs_update(*repl->scope, attrs_value(added));
    report(repl->invocation->reporter, REPORT_NOTICE, "added %u variable%s", attrs_count(added),
           attrs_count(added) == 1 ? "" : "s");
}

static void run_add(struct repl *repl, const char *expression)
{
    add_variables(repl, evaluate(repl, expression));
}

static void run_load(struct repl *repl, const char *file)
{
    add_variables(repl, evaluation_load_file(file));
}

static void run_load_flake(struct repl *repl, const char *reference)
{
    struct evaluation_flags flags = *repl->flags;
    flags.flake.no_write = true;
    struct flake flake =
        flake_subject(repl->invocation, &flags, reference, (struct lock_options){0});
    add_variables(repl, flake_call(&flake));
}

static void run_print(struct repl *repl, const char *expression)
{
    value result = evaluate(repl, expression);
    if (value_tag(result) == TAG_STRING) {
        puts(as_string(result)->bytes);
    } else {
        show(result, 0);
    }
}

static void run_type(struct repl *repl, const char *expression)
{
    puts(type_phrase(value_type(evaluate(repl, expression))));
}

static void run_doc(struct repl *repl, const char *expression)
{
    if (!documentation_print_constant(expression)) {
        documentation_print(evaluate(repl, expression));
    }
}

/* Looking at an output builds it, as in an import from a derivation. */
static void run_build(struct repl *repl, const char *expression)
{
    value package = evaluate(repl, expression);
    if (value_tag(package) != TAG_ATTRS || !attrs_is_derivation(as_attrs(package))) {
        fail_type("a derivation", package);
    }
    value output = attrs_require(as_attrs(package), SYMBOL("outPath"));
    call(attrs_require(force_attrs(evaluator_globals()), SYMBOL("__readFileType")), output);
    puts(force_string(output)->bytes);
}

static void run_reload(struct repl *repl, const char *operand __attribute__((unused)))
{
    repl->state = REPL_RELOADING;
}

static void run_quit(struct repl *repl, const char *operand __attribute__((unused)))
{
    repl->state = REPL_FINISHED;
}

static void run_builtins(struct repl *repl __attribute__((unused)),
                         const char *operand __attribute__((unused)))
{
    documentation_print_reference();
}

static void run_help(struct repl *repl, const char *operand);

static const struct action {
    const char *name;
    const char *abbreviation;
    const char *operand; /* NULL if it takes none */
    const char *help;
    void (*run)(struct repl *repl, const char *operand);
} actions[] = {
    {":add", ":a", "EXPR", "make the attributes of a set variables", run_add},
    {":build", ":b", "EXPR", "build a derivation, and print its path", run_build},
    {":builtins", "", NULL, "print the documentation of all builtins", run_builtins},
    {":doc", "", "EXPR", "print the documentation of a function", run_doc},
    {":help", ":?", NULL, "print this list", run_help},
    {":load", ":l", "FILE", "make the attributes of a file variables", run_load},
    {":load-flake", ":lf", "FLAKE", "likewise a flake's outputs, inputs and revision",
     run_load_flake},
    {":print", ":p", "EXPR", "print a value in full, or a string without quotes", run_print},
    {":quit", ":q", NULL, "leave", run_quit},
    {":reload", ":r", NULL, "read all files again, keeping the variables", run_reload},
    {":type", ":t", "EXPR", "print the type of a value", run_type},
};

static void run_help(struct repl *repl __attribute__((unused)),
                     const char *operand __attribute__((unused)))
{
    printf("%-24s%s\n", "EXPR", "evaluate and print");
    printf("%-24s%s\n", "NAME = EXPR", "define a variable");
    for (const struct action *action = actions; action < actions + ARRAY_LENGTH(actions);
         action++) {
        const struct string *usage =
            string_format("%s%s%s %s", action->abbreviation, *action->abbreviation ? ", " : "",
                          action->name, action->operand ? action->operand : "");
        printf("%-24s%s\n", usage->bytes, action->help);
    }
}

static void run_action(struct repl *repl, const char *entry)
{
    struct slice name = {entry, strcspn(entry, " \t\n")};
    const char *operand = entry + name.length + strspn(entry + name.length, " \t\n");
    for (const struct action *action = actions; action < actions + ARRAY_LENGTH(actions);
         action++) {
        if (slice_is(name, action->name) || slice_is(name, action->abbreviation)) {
            if (action->operand && !*operand) {
                fail("usage: %s %s", action->name, action->operand);
            }
            action->run(repl, operand);
            return;
        }
    }
    fail("there is no command '%.*s'; ':?' lists them", SLICE_PRINT(name));
}

/* Runs an entry of the form `NAME = EXPR`, and returns whether it is one. */
static bool run_definition(struct repl *repl, const char *entry)
{
    size_t length = strcspn(entry, " \t\n=");
    const char *equals = entry + length + strspn(entry + length, " \t\n");
    if (equals[0] != '=' || equals[1] == '=' || !lexer_is_identifier(entry, length)) {
        return false;
    }
    struct source_text source = source_of(repl, equals + 1 + strspn(equals + 1, " \t"));
    /* A binding pasted from a file ends in a semicolon. */
    source.length -= source.length > 0 && source.text[source.length - 1] == ';';
    struct attrs_builder variable;
    attrs_begin(&variable);
    attrs_add(&variable, symbol_intern(entry, length),
              evaluate_source_lazily(&source, *repl->scope));
    *repl->scope = attrs_update(*repl->scope, attrs_finish(&variable));
    return true;
}

static void run_entry(void *data)
{
    struct repl *repl = data;
    struct slice trimmed = slice_trim(buffer_slice(&repl->entry));
    const char *entry = as_string(value_string(trimmed.data, trimmed.length, 0))->bytes;
    value scope = *repl->scope;
    if (*entry == '\0' || (*entry == '#' && !strchr(entry, '\n'))) {
        return;
    }
    if (*entry == ':') {
        run_action(repl, entry);
    } else if (!run_definition(repl, entry)) {
        show(evaluate(repl, entry), 1);
    }
    if (*repl->scope != scope) {
        strings_add(&repl->definitions, entry);
    }
}

static value load_operand(const struct repl *repl, const char *operand)
{
    if (!operand_is_flake(repl->flags, operand))
        return selection_find(evaluation_subject(), installable_without_flake(operand));
    /* With no attribute, all outputs are meant, rather than the default package. */
    const char *mark = strchrnul(operand, '#');
    if (strlen(mark) <= 1)
        operand = string_format("%.*s#.", (int)(mark - operand), operand)->bytes;
    struct flake_selection chosen =
        flake_select(repl->invocation, repl->flags, operand, PURPOSE_PACKAGE);
    return selection_find(chosen.outputs, chosen.attribute_path);
}

static void load_subject(void *data)
{
    struct repl *repl = data;
    const struct strings *operands = &repl->invocation->operands;
    VECTOR_EACH (operand, operands)
        add_variables(repl, load_operand(repl, *operand));
    if (operands->count == 0 && (repl->flags->file || repl->flags->expression))
        add_variables(repl, evaluation_subject());
}

static void report_failure(struct repl *repl, const struct failure *failure)
{
    if (failure) {
        report(repl->invocation->reporter, REPORT_ERROR, "%s", failure_report(failure));
        repl->invocation->exit_status = !repl->interactive;
    }
}

/* Reads lines until they make an entry, and runs it. */
static void read_and_run(struct repl *repl)
{
    const struct failure *failure = NULL;
    buffer_truncate(&repl->entry, 0);
    do {
        enum editor_result result = editor_read(failure ? "      " : "kiln> ", &repl->entry);
        if (result == EDITOR_CANCELLED) {
            return;
        }
        if (result == EDITOR_END) {
            repl->state = REPL_FINISHED;
            break;
        }
        failure = failure_catch(run_entry, repl);
        buffer_append_char(&repl->entry, '\n');
    } while (failure && failure->kind == FAILURE_INCOMPLETE);
    report_failure(repl, failure);
}

/* A definition that fails now is kept, for the reload after the file has been fixed. */
static void replay(struct repl *repl)
{
    struct strings definitions = TAKE(repl->definitions);
    VECTOR_EACH (definition, &definitions) {
        buffer_truncate(&repl->entry, 0);
        buffer_append_text(&repl->entry, *definition);
        report_failure(repl, failure_catch(run_entry, repl));
    }
    strings_free(&repl->definitions);
    repl->definitions = definitions;
}

static void run_session(void *data)
{
    struct repl *repl = data;
    value scope = attrs_empty();
    repl->scope = &scope;
    repl->state = REPL_READING;
    report_failure(repl, failure_catch(load_subject, repl));
    replay(repl);
    while (repl->state == REPL_READING) {
        read_and_run(repl);
    }
    repl->scope = NULL;
}

static void complete(void *context, const char *word, struct strings *candidates)
{
    const struct repl *repl = context;
    if (*word != ':') {
        completion_add_names(*repl->scope, word, candidates);
        return;
    }
    for (size_t i = 0; i < ARRAY_LENGTH(actions); i++) {
        if (text_starts_with(actions[i].name, word)) {
            strings_add(candidates, actions[i].name);
        }
    }
}

static void interrupt(int signal __attribute__((unused)))
{
    evaluator_interrupt();
}

static void repl_free(struct repl *repl)
{
    free(repl->directory);
    strings_free(&repl->definitions);
    buffer_free(&repl->entry);
}

bool repl_run(struct invocation *invocation, const struct evaluation_flags *flags,
              struct error *error)
{
    CLEANUP(repl_free) struct repl repl = {.invocation = invocation, .flags = flags};
    repl.interactive = isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
    if (!path_absolute(".", &repl.directory, error) ||
        (repl.interactive && !editor_open(complete, &repl, error))) {
        return false;
    }
    if (repl.interactive) {
        sigaction(SIGINT, &(struct sigaction){.sa_handler = interrupt, .sa_flags = SA_RESTART},
                  NULL);
        puts("kiln " KILN_VERSION ". Type :? for help.");
    }
    while (repl.state != REPL_FINISHED) {
        if (!evaluation_run(invocation, flags, run_session, &repl, error)) {
            return false;
        }
    }
    return true;
}
