#include "lang/eval/evaluator.h"

#include "lang/eval/code/compiler.h"
#include "lang/eval/globals.h"
#include "lang/eval/report.h"
#include "lang/eval/shape.h"
#include "lang/eval/stack.h"
#include "store/util/slice.h"
#include "store/util/text.h"

#include <malloc.h>
#include <stdlib.h>

enum { DEFAULT_CALL_DEPTH = 10000 };

static struct evaluation {
    struct evaluator_options options;
    void (*body)(void *data);
    void *data;
    struct error *error;
    bool failed;
    const char *stack_limit;
    struct arena syntax; /* the tree of the text that was parsed last */
} evaluation;

const struct evaluator_options *evaluator_options(void)
{
    return &evaluation.options;
}

void evaluator_set_reporter(struct reporter *reporter)
{
    evaluation.options.reporter = reporter;
}

void evaluator_interrupt(void)
{
    control.interrupted = true;
    control.stack_limit = (const char *)value_from_bits(UINTPTR_MAX);
}

void evaluator_resume(void)
{
    control.interrupted = false;
    control.stack_limit = evaluation.stack_limit;
}

/* `==` goes through two sets in the order of their symbols, and stops at a difference, so the order
 * decides whether a failing attribute is reached. In stock Nix these names come before all others.
 */
static void intern_first_names(void)
{
    struct slice rest = SLICE(
        "outPath drvPath type meta name value system __overrides outputs outputName file line "
        "column "
        "__functor __toString right wrong __structuredAttrs builder args outputHash outputHashAlgo "
        "outputHashMode recurseForDerivations description self startSet operator key path prefix");
    for (struct slice name; slice_next_word(&rest, &name);) {
        symbol_intern(name.data, name.length);
    }
}

static void start_and_run(void *data)
{
    intern_first_names();
    shapes_start();
    updates_start();
    globals_start(evaluation.options.pure);
    evaluation.body(data);
}

static void write_report(void *failure)
{
    error_set(evaluation.error, "%s", failure_report(failure));
}

static void run_on_stack(const char *limit)
{
    unsigned depth = evaluation.options.max_call_depth;
    evaluation.stack_limit = limit;
    control =
        (struct control){.depth_left = depth ? depth : DEFAULT_CALL_DEPTH, .stack_limit = limit};
    const struct failure *failure = failure_catch(start_and_run, evaluation.data);
    evaluation.failed = failure;
    if (failure && failure_catch(write_report, (void *)failure)) {
        error_set(evaluation.error, "%s", failure->message);
    }
}

static void forget_all(void)
{
    failure_forget();
    globals_forget();
    code_forget_all();
    context_forget_all();
    source_forget_all();
    arena_free(&evaluation.syntax);
    evaluation = (struct evaluation){0};
}

bool evaluator_run(const struct evaluator_options *options, void (*body)(void *data), void *data,
                   struct error *error)
{
    forget_all();
    evaluation =
        (struct evaluation){.options = *options, .body = body, .data = data, .error = error};
    heap_start(options->gc_stress);
    return stack_run(run_on_stack, error) && !evaluation.failed;
}

void evaluator_release(void)
{
    forget_all();
    heap_release();
    malloc_trim(0);
}

static void *find_global(const struct syntax_input *input, symbol name)
{
    value found = input->data ? attrs_get(input->data, name) : NULL;
    if (found) {
        code_pin(found);
    }
    return found ? found : globals_find(name);
}

static const char *suggest_variable(const struct syntax_input *input,
                                    const struct syntax_error *error)
{
    const char *typed = symbol_text(error->undefined);
    struct attrs_builder visible;
    attrs_begin(&visible);
    for (size_t index = 0; index < error->visible_count; index++) {
        attrs_add(&visible, error->visible[index], VALUE_NULL);
    }
    value scope = attrs_update(evaluator_globals(), attrs_finish(&visible));
    scope = input->data ? attrs_update(scope, attrs_value(input->data)) : scope;
    if (attrs_find(as_attrs(globals_find(SYMBOL("builtins"))), error->undefined)) {
        return string_format("did you mean 'builtins.%s'?", typed)->bytes;
    }
    return attrs_suggest(as_attrs(scope), typed);
}

__attribute__((noreturn)) static void fail_syntax(const struct syntax_input *input,
                                                  const struct syntax_error *error)
{
    struct failure failure = {
        .kind = error->incomplete ? FAILURE_INCOMPLETE : FAILURE_ERROR,
        .message = as_string(value_text(error->message))->bytes,
    };
    if (error->undefined) {
        failure.message =
            string_format("%s '%s'", error->message, symbol_text(error->undefined))->bytes;
        failure.hint = suggest_variable(input, error);
    }
    fail_with(error->where, failure);
}

static struct expr *parse(const struct source_text *source, value scope)
{
    struct syntax_input input = {
        .data = scope ? force_attrs(scope) : NULL,
        .start = source_register(source),
        .home = evaluation.options.home,
        .arena = &evaluation.syntax,
        .find_global = find_global,
        .fail = fail_syntax,
    };
    if (!input.start) {
        fail("cannot read '%s': all expressions together may have at most 4 GiB", source->name);
    }
    arena_reset(&evaluation.syntax);
    struct expr *root = syntax_parse(&input);
    syntax_resolve(&input, root);
    return root;
}

value evaluate_source_lazily(const struct source_text *source, value scope)
{
    return compile_root(&evaluation.syntax, parse(source, scope));
}

value evaluate_source(const struct source_text *source, value scope)
{
    return force(evaluate_source_lazily(source, scope));
}

value evaluate_syntax(const struct source_text *source)
{
    struct expr *root = parse(source, NULL);
    char *printed = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&printed, &length);
    if (!stream) {
        fail("out of memory");
    }
    syntax_print(stream, root);
    (void)fclose(stream);
    const char *kept = arena_copy(&evaluation.syntax, printed, length);
    free(printed);
    return value_string(kept, length, 0);
}
