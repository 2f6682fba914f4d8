/* Functions, and matching an argument against `{ a, b ? 1, ... }`. */
#include "lang/eval/code/compiler.h"
#include "lang/eval/shape.h"

struct formal {
    /* The default: code for a thunk or closure that may capture other formals, a variable, or a
     * constant. */
    operand fallback;
    uint32_t hint;
    bool is_code;
};

/* The first node of a function whose last parameter is a pattern. Formals follow that in the frame.
 */
struct pattern {
    struct node node;
    operand body;
    const struct attrs *names;
    symbol function;
    uint8_t argument;
    bool ellipsis;
    struct formal formals[];
};

static const char *describe_function(const struct pattern *pattern)
{
    return pattern->function ? string_format("function '%s'", symbol_text(pattern->function))->bytes
                             : "function";
}

static _Noreturn void fail_unexpected(const struct pattern *pattern, const struct attrs *given)
{
    const uint32_t *order = attrs_order(given);
    while (attrs_find((struct attrs *)pattern->names, attrs_name(given, *order))) {
        order++;
    }
    const char *name = symbol_text(attrs_name(given, *order));
    const struct string *message =
        string_format("%s called with unexpected argument '%s'", describe_function(pattern), name);
    fail_with(0, (struct failure){.message = message->bytes,
                                  .hint = attrs_suggest(pattern->names, name)});
}

static _Noreturn void fail_required(const struct pattern *pattern, symbol name)
{
    fail_at(pattern->node.where, "%s called without required argument '%s'",
            describe_function(pattern), symbol_text(name));
}

static void match(struct pattern *pattern, struct frame frame)
{
    value set = force_slot(&frame.locals[pattern->argument]);
    if (value_tag(set) != TAG_ATTRS) {
        fail_type_at(pattern->node.where, "a set", set);
    }
    const struct attrs *whole = pattern->ellipsis ? NULL : as_attrs(set);
    const symbol *names = pattern->names->shape->keys;
    value *slots = frame.locals + pattern->argument + 1;
    struct thunk **defaults = alloca(pattern->node.count * sizeof(struct thunk *));
    uint32_t default_count = 0;
    uint32_t matched = 0;
    for (uint32_t index = 0; index < pattern->node.count; index++) {
        struct formal *formal = &pattern->formals[index];
        value *given = attrs_lookup(set, names[index], &formal->hint);
        if (given) {
            slots[index] = *given;
            matched++;
        } else if (formal->is_code) {
            const struct code *code = (const struct code *)operand_node(formal->fallback);
            defaults[default_count] = closure_allocate(code);
            slots[index] = closure_value(code, defaults[default_count++]);
        } else if (formal->fallback) {
            slots[index] = delay(formal->fallback, frame);
        } else {
            fail_required(pattern, names[index]);
        }
    }
    if (whole && matched != attrs_count(whole)) {
        fail_unexpected(pattern, whole);
    }
    for (uint32_t index = 0; index < default_count; index++) {
        closure_capture(thunk_code(defaults[index]), defaults[index]->slots, frame);
    }
}

static value run_pattern(struct node *node, struct frame frame)
{
    struct pattern *pattern = (struct pattern *)node;
    match(pattern, frame);
    return evaluate(pattern->body, frame);
}

static struct attrs *describe_formals(const struct formals *formals)
{
    struct shape *shape = code_allocate(shape_size(formals->count));
    *shape = (struct shape){.count = formals->count, .permanent = true};
    struct attrs *attrs = code_allocate(sizeof *attrs + formals->count * sizeof(value));
    attrs->shape = shape;
    for (uint32_t index = 0; index < formals->count; index++) {
        shape->keys[index] = formals->variables[index].name;
        shape_positions(shape)[index] = formals->variables[index].where;
        attrs->values[index] = value_bool(formals->variables[index].definition);
    }
    shape_seal(shape);
    return attrs;
}

/* Whether the default is a variable whose value is there already, and so keeps its identity. */
static bool names_earlier(const struct variable *variable, uint32_t index)
{
    if (variable->definition->kind != EXPR_VARIABLE) {
        return false;
    }
    const struct variable *named = variable->definition->reference.variable;
    return named->home->unit && (named->function_depth < variable->function_depth ||
                                 (named >= variable - index && named < variable));
}

static struct formal compile_formal(struct compiler *compiler, const struct variable *variable,
                                    uint32_t index)
{
    struct formal formal = {.hint = index};
    struct expr *fallback = variable->definition;
    if (!fallback) {
        return formal;
    }
    value constant = constant_shared(fallback);
    if (constant) {
        formal.fallback = constant_operand(constant);
    } else if (names_earlier(variable, index)) {
        formal.fallback = home_place(compiler, fallback->reference.variable->home);
    } else {
        formal.fallback = (operand)compile_code(compiler, fallback, variable->name);
        formal.is_code = true;
    }
    return formal;
}

static operand compile_pattern(struct compiler *compiler, const struct expr *lambda, symbol name,
                               struct signature *signature)
{
    const struct formals *formals = lambda->lambda.formals;
    signature->formals = describe_formals(formals);
    signature->ellipsis = formals->ellipsis;
    struct pattern *pattern = NODE_NEW(pattern, run_pattern, lambda->where, formals->count,
                                       formals->count * sizeof(struct formal));
    pattern->names = signature->formals;
    pattern->function = name;
    pattern->argument = (uint8_t)(compiler->unit->next_local - 1);
    pattern->ellipsis = formals->ellipsis;
    for (uint32_t index = 0; index < formals->count; index++) {
        home_in_frame(compiler, &formals->variables[index]);
    }
    for (uint32_t index = 0; index < formals->count; index++) {
        pattern->formals[index] = compile_formal(compiler, &formals->variables[index], index);
    }
    pattern->body = compile(compiler, lambda->lambda.body);
    return (operand)pattern;
}

struct code *compile_lambda(struct compiler *compiler, struct expr *expr, symbol name)
{
    const struct expr *chain[ARITY_LIMIT];
    unsigned arity = lambda_chain(expr, chain);
    unsigned strict = lambda_strictness(chain, arity);
    struct parameter *parameters = code_allocate(arity * sizeof *parameters);
    struct signature signature = {.parameters = parameters};
    struct unit unit;
    unit_begin(compiler, &unit, true);
    for (unsigned index = 0; index < arity; index++) {
        struct variable *parameter = chain[index]->lambda.parameter;
        parameters[index] = (struct parameter){parameter->name, chain[index]->where};
        home_in_frame(compiler, parameter);
    }
    const struct expr *last = chain[arity - 1];
    operand body = last->lambda.formals ? compile_pattern(compiler, last, name, &signature)
                                        : compile(compiler, last->lambda.body);
    struct code *code = unit_finish(compiler, body, expr->where, name, &signature);
    code->arity = (uint8_t)arity;
    code->strict = (uint8_t)strict;
    return code;
}
