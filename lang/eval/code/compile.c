/* The dispatch on kinds of expression, constants, and the choice of how to put off an expression.
 */
#include "lang/eval/code/compiler.h"

/* A literal this small takes no more room than the thunk that would make it. */
enum { EAGER_LITERAL_LIMIT = 4 };

/* Variables that are compiled at their use make the code deeper than the text. */
enum { DEPTH_LIMIT = 2 * SYNTAX_DEPTH_LIMIT };

static struct program {
    struct arena memory;
    struct pin {
        struct pin *earlier;
        value pinned;
    } * pins;
} program;

void *code_allocate(size_t size)
{
    return arena_allocate(&program.memory, size ? size : 1);
}

void code_pin(value any)
{
    struct pin *pin = heap_allocate(sizeof *pin);
    *pin = (struct pin){program.pins, any};
    program.pins = pin;
}

void code_forget_all(void)
{
    arena_free(&program.memory);
    program = (struct program){0};
}

static value constant_text(const char *bytes, size_t length, enum tag tag)
{
    struct string *string = code_allocate(sizeof *string + length + 1);
    *string = (struct string){.length = (uint32_t)length};
    *(char *)mempcpy(string->bytes, bytes, length) = '\0';
    return value_tagged(string, tag);
}

static value constant_number(value number)
{
    if (value_tag(number) == TAG_OTHER) {
        code_pin(number);
    }
    return number;
}

static value constant_position(position where)
{
    value place = value_position(where);
    code_pin(place);
    return place;
}

/* `builtins.length`, chiefly. */
static value constant_selection(const struct expr *expr)
{
    const struct expr *subject = expr->select.subject;
    value found = subject->kind == EXPR_GLOBAL || subject->kind == EXPR_VARIABLE
                      ? constant_of(subject)
                      : NULL;
    for (const struct name *name = expr->select.path; found && !name_is_end(name); name++) {
        found = value_peek(found);
        found = name->fixed && value_tag(found) == TAG_ATTRS
                    ? attrs_get(as_attrs(found), name->fixed)
                    : NULL;
    }
    return found;
}

static value constant_in_with(const struct expr *expr)
{
    const struct home *home = expr->reference.variable->home;
    value set = home && home->constant ? value_peek(home->constant) : VALUE_NULL;
    return value_tag(set) == TAG_ATTRS ? attrs_get(as_attrs(set), expr->reference.name) : NULL;
}

value constant_of(const struct expr *expr)
{
    switch (expr->kind) {
    case EXPR_INT: return constant_number(value_int(expr->integer));
    case EXPR_FLOAT: return constant_number(value_float(expr->real));
    case EXPR_STRING: return constant_text(expr->text.bytes, expr->text.length, TAG_STRING);
    case EXPR_PATH: {
        const struct string *path = as_path(value_path(expr->text.bytes, expr->text.length));
        return constant_text(path->bytes, path->length, TAG_PATH);
    }
    case EXPR_CURRENT_POSITION: return constant_position(expr->where);
    case EXPR_GLOBAL: return expr->reference.global;
    case EXPR_VARIABLE: {
        const struct home *home = expr->reference.variable->home;
        return home ? home->constant : NULL;
    }
    case EXPR_WITH_VARIABLE: return constant_in_with(expr);
    case EXPR_SELECT: return constant_selection(expr);
    case EXPR_LIST: return expr->sequence.count ? NULL : list_value(list_allocate(0));
    case EXPR_ATTRS: {
        const struct bindings *bindings = expr->scope.bindings;
        return bindings->fixed_count || bindings->computed_count ? NULL : attrs_empty();
    }
    default: return NULL;
    }
}

value constant_shared(const struct expr *expr)
{
    value constant = constant_of(expr);
    bool is_copy =
        expr->kind == EXPR_SELECT || expr->kind == EXPR_WITH_VARIABLE ||
        (expr->kind == EXPR_VARIABLE && constant && expr->reference.variable->home->is_copy);
    bool may_be_function =
        constant && (value_tag(constant) == TAG_FUNCTION || value_tag(constant) == TAG_THUNK);
    return is_copy && may_be_function ? NULL : constant;
}

const struct builtin *builtin_of(const struct expr *expr)
{
    value constant = expr->kind > EXPR_NAME ? constant_of(expr) : NULL;
    if (!constant || value_tag(constant) != TAG_FUNCTION) {
        return NULL;
    }
    const struct code *code = thunk_code(as_closure(constant));
    return code->kind == CODE_BUILTIN ? code_signature(code)->builtin : NULL;
}

struct constant {
    struct node node;
    value content;
};

static value run_constant(struct node *node, struct frame frame)
{
    (void)frame;
    return ((struct constant *)node)->content;
}

static value run_forced_constant(struct node *node, struct frame frame)
{
    (void)frame;
    return force(((struct constant *)node)->content);
}

operand constant_operand(value constant)
{
    if (value_tag(constant) != TAG_ATTRS && value_tag(constant) != TAG_THUNK) {
        return (operand)constant;
    }
    struct constant *node = NODE_NEW(constant, run_constant, 0, 0, 0);
    node->content = constant;
    return (operand)node;
}

static operand compile_variable(struct compiler *compiler, struct variable *variable)
{
    struct expr *inlined = variable->home->inlined;
    if (!inlined) {
        return home_place(compiler, variable->home);
    }
    return inlined->kind == EXPR_LAMBDA ? (operand)compile_lambda(compiler, inlined, variable->name)
                                        : compile(compiler, inlined);
}

static operand compile_by_kind(struct compiler *compiler, struct expr *expr)
{
    switch (expr->kind) {
    case EXPR_VARIABLE: return compile_variable(compiler, expr->reference.variable);
    case EXPR_WITH_VARIABLE: return compile_with_variable(compiler, expr);
    case EXPR_LIST: return compile_list(compiler, expr);
    case EXPR_CALL: return compile_call(compiler, expr);
    case EXPR_STRING_PARTS:
    case EXPR_PATH_PARTS: return compile_interpolation(compiler, expr);
    case EXPR_ATTRS: return compile_attrs(compiler, expr);
    case EXPR_LET: return compile_let(compiler, expr);
    case EXPR_WITH: return compile_with(compiler, expr);
    case EXPR_LAMBDA: return (operand)compile_lambda(compiler, expr, 0);
    case EXPR_SELECT:
    case EXPR_HAS: return compile_select(compiler, expr);
    case EXPR_ADD: return compile_add(compiler, expr);
    case EXPR_UPDATE: return compile_update(compiler, expr);
    case EXPR_CONCATENATE: return compile_concatenate(compiler, expr);
    default: return compile_logic(compiler, expr);
    }
}

operand compile(struct compiler *compiler, struct expr *expr)
{
    value constant = constant_of(expr);
    if (constant) {
        operand result = constant_operand(constant);
        if (value_tag(constant) == TAG_THUNK) {
            operand_node(result)->run = run_forced_constant;
        }
        return result;
    }
    if (++compiler->depth > DEPTH_LIMIT) {
        fail_at(expr->where, "definitions are nested more than %d levels deep", DEPTH_LIMIT);
    }
    operand result = compile_by_kind(compiler, expr);
    compiler->depth--;
    return result;
}

static bool needs_no_thunk(const struct expr *expr)
{
    return expr->kind <= EXPR_PATH || expr->kind == EXPR_GLOBAL ||
           (expr->kind == EXPR_VARIABLE && expr->reference.variable->home &&
            !expr->reference.variable->home->inlined);
}

static bool is_small_literal(const struct expr *expr)
{
    const struct bindings *bindings = expr->kind == EXPR_ATTRS ? expr->scope.bindings : NULL;
    if (bindings ? bindings->recursive || bindings->computed_count : expr->kind != EXPR_LIST) {
        return false;
    }
    uint32_t count = bindings ? bindings->fixed_count : expr->sequence.count;
    if (count > EAGER_LITERAL_LIMIT) {
        return false;
    }
    for (uint32_t index = 0; index < count; index++) {
        if (!needs_no_thunk(bindings ? bindings->fixed[index].value
                                     : expr->sequence.items[index])) {
            return false;
        }
    }
    return true;
}

operand compile_lazily(struct compiler *compiler, struct expr *expr, symbol name)
{
    while (expr->kind == EXPR_VARIABLE && expr->reference.variable->home->inlined) {
        name = expr->reference.variable->name;
        expr = expr->reference.variable->home->inlined;
    }
    value constant = constant_shared(expr);
    if (constant) {
        return constant_operand(constant);
    }
    if (expr->kind == EXPR_VARIABLE || is_small_literal(expr)) {
        return compile_by_kind(compiler, expr);
    }
    operand counting = compile_counting(compiler, expr, name);
    return counting ? counting : (operand)compile_code(compiler, expr, name);
}

operand compile_binary(struct compiler *compiler, value (*run)(struct node *, struct frame),
                       position where, struct expr *const operands[2])
{
    struct binary *binary = NODE_NEW(binary, run, where, 0, 0);
    binary->left = compile(compiler, operands[0]);
    binary->right = compile(compiler, operands[1]);
    return (operand)binary;
}

value compile_root(struct arena *scratch, struct expr *root)
{
    struct code *code = compile_thunk(&(struct compiler){.scratch = scratch}, root, 0);
    return closure_value(code, closure_allocate(code));
}
