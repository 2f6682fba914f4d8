/* `let`, `with`, and the variables of sets. */
#include "lang/eval/code/compiler.h"

/* Beyond this length or depth of a `let`, variables that are each used once by the next would nest
 * too deeply. */
enum { INLINING_LIMIT = 256 };

struct let {
    struct node node;
    operand body;
    uint32_t first_local;
    const struct code *definitions[];
};

static value run_let(struct node *node, struct frame frame)
{
    const struct let *let = (const struct let *)node;
    value *slots = frame.locals + let->first_local;
    for (uint32_t index = 0; index < node->count; index++) {
        const struct code *code = let->definitions[index];
        slots[index] = closure_value(code, closure_allocate(code));
    }
    for (uint32_t index = 0; index < node->count; index++) {
        struct thunk *closure = value_object(slots[index], value_tag(slots[index]));
        closure_capture(let->definitions[index], closure->slots, frame);
    }
    return evaluate(let->body, frame);
}

static void store(struct compiler *compiler, struct scope *scope, struct variable *variable)
{
    home_in_frame(compiler, variable);
    ARENA_APPEND(compiler->scratch, scope->stored, scope->count, variable);
}

static void declare(struct compiler *compiler, struct scope *scope, struct variable *variable,
                    bool may_inline)
{
    if (variable->uses == 0) {
        return;
    }
    struct expr *definition = variable->definition;
    struct home *renamed =
        definition->kind == EXPR_VARIABLE ? definition->reference.variable->home : NULL;
    value constant = constant_shared(definition);
    if (constant) {
        variable->home = ARENA_NEW(compiler->scratch, home, .constant = constant);
    } else if (renamed && !renamed->inlined) {
        variable->home = renamed;
    } else if ((constant = constant_of(definition))) {
        store(compiler, scope, variable);
        variable->home->constant = constant;
        variable->home->is_copy = true;
    } else if (may_inline && variable->uses == 1 && !variable->used_in_function) {
        variable->home = ARENA_NEW(compiler->scratch, home, .inlined = definition);
    } else {
        store(compiler, scope, variable);
        variable->home->lambda = definition->kind == EXPR_LAMBDA ? definition : NULL;
    }
}

static uint32_t variable_count(const struct bindings *bindings)
{
    return bindings->recursive ? bindings->fixed_count : 0;
}

/* Stock Nix defines variables in the order in which it first met their names. One that names a
 * later one is a thunk, with an identity of its own. Our order is only nearly the same, so the text
 * must agree. */
static bool renames_later(const struct bindings *bindings, const struct variable *variable)
{
    if (variable->definition->kind != EXPR_VARIABLE) {
        return false;
    }
    const struct variable *named = variable->definition->reference.variable;
    return named > variable && named < bindings->variables + bindings->fixed_count &&
           named->where > variable->where;
}

struct scope scope_open(struct compiler *compiler, const struct bindings *bindings)
{
    struct scope scope = {.first_local = compiler->unit->next_local};
    for (uint32_t index = 0; index < bindings->source_count; index++) {
        declare(compiler, &scope, bindings->sources[index], true);
    }
    uint32_t count = variable_count(bindings);
    /* Those that may rename another come last, when its home is known. */
    for (int renaming = 0; renaming < 2; renaming++) {
        for (uint32_t index = 0; index < count; index++) {
            struct variable *variable = &bindings->variables[index];
            if ((variable->definition->kind == EXPR_VARIABLE) != renaming) {
                continue;
            }
            if (variable->uses > 0 && renames_later(bindings, variable)) {
                store(compiler, &scope, variable);
            } else {
                declare(compiler, &scope, variable,
                        count <= INLINING_LIMIT && compiler->depth <= INLINING_LIMIT);
            }
        }
    }
    return scope;
}

struct scope scope_open_thunks(struct compiler *compiler, const struct bindings *bindings)
{
    struct scope scope = {.first_local = compiler->unit->next_local};
    for (uint32_t index = 0; index < bindings->source_count; index++) {
        store(compiler, &scope, bindings->sources[index]);
    }
    for (uint32_t index = 0; index < variable_count(bindings); index++) {
        store(compiler, &scope, &bindings->variables[index]);
    }
    return scope;
}

operand scope_close(struct compiler *compiler, struct scope scope, operand body, bool only_thunks)
{
    if (scope.count == 0) {
        return body;
    }
    struct let *let = NODE_NEW(let, run_let, 0, scope.count, scope.count * sizeof(struct code *));
    let->body = body;
    let->first_local = scope.first_local;
    for (uint32_t index = 0; index < scope.count; index++) {
        const struct variable *variable = scope.stored[index];
        let->definitions[index] = (only_thunks ? compile_thunk : compile_code)(
            compiler, variable->definition, variable->name);
    }
    compiler->unit->next_local = scope.first_local;
    return (operand)let;
}

operand compile_let(struct compiler *compiler, struct expr *expr)
{
    struct scope scope = scope_open(compiler, expr->scope.bindings);
    return scope_close(compiler, scope, compile(compiler, expr->scope.body), false);
}

static void declare_deep_with(struct compiler *compiler, struct scope *scope, struct variable *with)
{
    struct variable *outer = with->shadowed;
    bool is_first = outer->with_depth == DIRECT_WITH_LIMIT;
    struct expr **items = arena_allocate(compiler->scratch, 2 * sizeof *items);
    items[0] = with->definition;
    items[1] =
        ARENA_NEW(compiler->scratch, expr, .kind = EXPR_VARIABLE, .reference.variable = outer);
    with->definition = ARENA_NEW(compiler->scratch, expr, .kind = EXPR_LIST, .where = with->where,
                                 .sequence = {items, is_first ? 1 : 2});
    store(compiler, scope, with);
    with->home->direct_with = is_first ? outer : outer->home->direct_with;
}

operand compile_with(struct compiler *compiler, struct expr *expr)
{
    struct scope scope = {.first_local = compiler->unit->next_local};
    struct variable *with = expr->scope.with;
    if (with->with_depth > DIRECT_WITH_LIMIT && with->uses > 0) {
        declare_deep_with(compiler, &scope, with);
    } else {
        declare(compiler, &scope, with, true);
    }
    return scope_close(compiler, scope, compile(compiler, expr->scope.body), false);
}
