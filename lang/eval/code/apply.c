/* Calls. Arguments are written straight into the frame of the function that is called. */
#include "lang/eval/builtin.h"
#include "lang/eval/call.h"
#include "lang/eval/code/compiler.h"

#define ALWAYS_INLINE __attribute__((always_inline)) static inline

struct call {
    struct node node;
    operand function;
    operand arguments[];
};

/* The arguments of a call that have not been passed yet: values, or else lazy operands. */
struct arguments {
    const value *values;
    const operand *operands;
    struct frame frame;
    size_t count;
    position where;
};

/* Runs the code of a thunk without making the thunk. */
static value evaluate_in_place(const struct code *code, struct frame frame)
{
    value *locals = alloca((code->local_count + 2 + code->node.count) * sizeof(value));
    value *slots = locals + code->local_count + 1;
    closure_capture(code, slots, frame);
    return evaluate(code->body, closure_frame(code, slots, locals));
}

/* An argument that was computed without its thunk must not pass for the function that it gave. */
static inline value with_own_identity(value computed)
{
    return value_tag(computed) == TAG_FUNCTION ? thunk_finished(computed) : computed;
}

static value delay_strictly(operand argument, struct frame frame)
{
    if ((argument & TAG_MASK) == OPERAND_NODE && operand_node(argument)->run == run_make_thunk) {
        return with_own_identity(
            evaluate_in_place((const struct code *)operand_node(argument), frame));
    }
    /* Forced now to keep the order, but passed as it is to keep its identity. */
    value delayed = delay(argument, frame);
    value forced = force(delayed);
    return value_has_identity(forced) ? delayed : forced;
}

ALWAYS_INLINE value pass(operand argument, struct frame frame, bool strict)
{
    return strict ? delay_strictly(argument, frame) : delay(argument, frame);
}

ALWAYS_INLINE value enter(struct thunk *closure, value *locals, position where)
{
    const struct code *code = thunk_code(closure);
    struct activation activation;
    activation_enter(&activation, ACTIVATION_CALL, code, where);
    value result = evaluate(code->body, closure_frame(code, closure->slots, locals));
    activation_leave(&activation);
    return result;
}

static value take(struct arguments *arguments, bool strict)
{
    arguments->count--;
    return arguments->values ? *arguments->values++
                             : pass(*arguments->operands++, arguments->frame, strict);
}

static value apply_partly(value function, const value *given, size_t given_count,
                          struct arguments *arguments)
{
    /* One for each number of captures. They are empty, so only their headers need room. */
    static _Alignas(struct code) char codes[ARITY_LIMIT + 1][sizeof(struct code)];
    size_t count = 1 + given_count + arguments->count;
    struct code *code = (struct code *)codes[count];
    code->node.count = (uint32_t)count;
    code->kind = CODE_PARTIAL;
    struct thunk *partial = closure_allocate(code);
    partial->slots[0] = function;
    for (size_t index = 1; index < count; index++) {
        partial->slots[index] = index <= given_count ? given[index - 1] : take(arguments, false);
    }
    return value_tagged(partial, TAG_FUNCTION);
}

/* Passes as many arguments as the function takes. */
static __attribute__((noinline)) value apply_function(value function, struct arguments *arguments)
{
    const struct code *code = thunk_code(as_closure(function));
    const value *given = NULL;
    size_t given_count = 0;
    if (code->kind == CODE_PARTIAL) {
        given = as_closure(function)->slots + 1;
        given_count = code->node.count - 1;
        function = given[-1];
        code = thunk_code(as_closure(function));
    }
    if (given_count + arguments->count < code->arity) {
        return apply_partly(function, given, given_count, arguments);
    }
    /* An earlier strict argument would have to be forced first. */
    unsigned strict = code->strict & (STRICT(given_count) - 1) ? 0 : code->strict;
    value *locals = alloca(code->local_count * sizeof(value));
    for (size_t index = 0; index < code->arity; index++) {
        locals[index] =
            index < given_count ? given[index] : take(arguments, strict & STRICT(index));
    }
    return enter(as_closure(function), locals, arguments->where);
}

static value apply_functor(value set, struct arguments *arguments)
{
    static uint32_t hint;
    value *functor =
        value_tag(set) == TAG_ATTRS ? attrs_lookup(set, SYMBOL("__functor"), &hint) : NULL;
    if (!functor) {
        fail_type_at(arguments->where, "a function", set);
    }
    struct activation level;
    activation_enter(&level, ACTIVATION_NESTED, NULL, arguments->where);
    value result = call2(force_slot(functor), set, take(arguments, false));
    activation_leave(&level);
    return result;
}

static value apply(value function, struct arguments *arguments)
{
    while (arguments->count > 0) {
        function = value_tag(function) == TAG_FUNCTION ? apply_function(function, arguments)
                                                       : apply_functor(function, arguments);
    }
    return function;
}

ALWAYS_INLINE bool takes_exactly(value function, size_t count)
{
    return value_tag(function) == TAG_FUNCTION && thunk_code(as_closure(function))->arity == count;
}

value call_many(value function, const value *arguments, size_t count)
{
    return apply(force(function), &(struct arguments){.values = arguments, .count = count});
}

value call(value function, value argument)
{
    function = force(function);
    if (!takes_exactly(function, 1)) {
        return call_many(function, (value[]){argument}, 1);
    }
    value *locals = alloca(thunk_code(as_closure(function))->local_count * sizeof(value));
    locals[0] = argument;
    return enter(as_closure(function), locals, 0);
}

value call2(value function, value first, value second)
{
    function = force(function);
    if (!takes_exactly(function, 2)) {
        return call_many(function, (value[]){first, second}, 2);
    }
    value *locals = alloca(thunk_code(as_closure(function))->local_count * sizeof(value));
    locals[0] = first;
    locals[1] = second;
    return enter(as_closure(function), locals, 0);
}

static __attribute__((noinline)) value apply_unevenly(value function, const struct call *call,
                                                      struct frame frame)
{
    return apply(function, &(struct arguments){.operands = call->arguments,
                                               .frame = frame,
                                               .count = call->node.count,
                                               .where = call->node.where});
}

ALWAYS_INLINE value run_call_with(const struct node *node, struct frame frame, uint32_t count)
{
    const struct call *call = (const struct call *)node;
    value function = evaluate(call->function, frame);
    if (!takes_exactly(function, count)) {
        return apply_unevenly(function, call, frame);
    }
    const struct code *code = thunk_code(as_closure(function));
    value *locals = alloca(code->local_count * sizeof(value));
    for (uint32_t index = 0; index < count; index++) {
        locals[index] = pass(call->arguments[index], frame, code->strict & STRICT(index));
    }
    return enter(as_closure(function), locals, node->where);
}

static value run_call(struct node *node, struct frame frame)
{
    return run_call_with(node, frame, node->count);
}

static value run_call_one(struct node *node, struct frame frame)
{
    return run_call_with(node, frame, 1);
}

static value run_call_two(struct node *node, struct frame frame)
{
    return run_call_with(node, frame, 2);
}

/* A call whose function is known, and whose strict arguments were compiled for `evaluate`. */
struct known_call {
    struct node node;
    operand function; /* a variable, or the `struct builtin` */
    uint16_t strict;
    uint16_t computed; /* those of them that would have been thunks, in the call of a lambda */
    operand arguments[];
};

ALWAYS_INLINE void pass_known(const struct known_call *call, struct frame frame, value *locals,
                              uint32_t count)
{
    for (uint32_t index = 0; index < count; index++) {
        operand argument = call->arguments[index];
        value passed = delay(argument, frame);
        if (value_tag(passed) == TAG_THUNK && call->strict & STRICT(index)) {
            /* Only a variable gives a thunk here. Its slot says what to pass. */
            force_slot(operand_slot(argument, frame));
            passed = *operand_slot(argument, frame);
        }
        locals[index] = passed;
    }
}

static value run_known_call(struct node *node, struct frame frame)
{
    const struct known_call *call = (const struct known_call *)node;
    struct thunk *closure = as_closure(*operand_slot(call->function, frame));
    value *locals = alloca(thunk_code(closure)->local_count * sizeof(value));
    pass_known(call, frame, locals, node->count);
    for (unsigned rest = call->computed; rest; rest &= rest - 1) {
        locals[__builtin_ctz(rest)] = with_own_identity(locals[__builtin_ctz(rest)]);
    }
    return enter(closure, locals, node->where);
}

ALWAYS_INLINE value run_builtin_with(const struct node *node, struct frame frame, uint32_t count)
{
    const struct known_call *call = (const struct known_call *)node;
    const struct builtin *builtin = (const struct builtin *)operand_node(call->function);
    value arguments[BUILTIN_ARITY_LIMIT];
    pass_known(call, frame, arguments, count);
    struct activation activation;
    activation_push(&activation, ACTIVATION_BUILTIN, builtin, node->where);
    value result = force(builtin->run(arguments));
    activation_pop(&activation);
    return result;
}

static value run_builtin_one(struct node *node, struct frame frame)
{
    return run_builtin_with(node, frame, 1);
}

static value run_builtin_two(struct node *node, struct frame frame)
{
    return run_builtin_with(node, frame, 2);
}

static value run_builtin_three(struct node *node, struct frame frame)
{
    return run_builtin_with(node, frame, 3);
}

static operand compile_known(struct compiler *compiler, struct expr *expr, struct node node,
                             operand function, unsigned strict)
{
    struct known_call *call =
        NODE_NEW(known_call, node.run, node.where, node.count, node.count * sizeof(operand));
    call->function = function;
    call->strict = (uint16_t)strict;
    call->computed = 0;
    for (uint32_t index = 0; index < node.count; index++) {
        struct expr *argument = expr->sequence.items[index + 1];
        while (argument->kind == EXPR_VARIABLE && argument->reference.variable->home->inlined &&
               strict & STRICT(index) &&
               argument->reference.variable->home->inlined->kind != EXPR_LAMBDA) {
            argument = argument->reference.variable->home->inlined;
        }
        bool is_kept = node.run == run_known_call;
        bool is_variable = argument->kind == EXPR_VARIABLE;
        if (!(strict & STRICT(index)) ||
            (is_kept && is_variable && argument->reference.variable->home->is_copy)) {
            call->arguments[index] = compile_lazily(compiler, argument, 0);
            continue;
        }
        call->arguments[index] = compile(compiler, argument);
        if (is_kept && !is_variable && argument->kind != EXPR_GLOBAL &&
            argument->kind != EXPR_LAMBDA) {
            call->computed |= STRICT(index);
        }
    }
    return (operand)call;
}

/* Compiles the function, with its first arguments if enough is known of it. Says how many. */
static operand compile_head(struct compiler *compiler, struct expr *expr, uint32_t *used)
{
    static value (*const builtin_runs[])(struct node *, struct frame) = {
        NULL, run_builtin_one, run_builtin_two, run_builtin_three};
    struct expr *function = expr->sequence.items[0];
    uint32_t count = expr->sequence.count - 1;
    const struct builtin *builtin = builtin_of(function);
    if (builtin && builtin->arity <= count) {
        *used = builtin->arity;
        operand arithmetic = compile_arithmetic(compiler, expr);
        return arithmetic ? arithmetic
                          : compile_known(compiler, expr,
                                          (struct node){builtin_runs[*used], expr->where, *used},
                                          (operand)builtin, builtin->strict);
    }
    const struct expr *lambda =
        function->kind == EXPR_VARIABLE ? function->reference.variable->home->lambda : NULL;
    const struct expr *chain[ARITY_LIMIT];
    *used = lambda ? lambda_chain(lambda, chain) : 0;
    if (lambda && *used <= count) {
        return compile_known(compiler, expr, (struct node){run_known_call, expr->where, *used},
                             compile(compiler, function), lambda_strictness(chain, *used));
    }
    *used = 0;
    return compile(compiler, function);
}

operand compile_call(struct compiler *compiler, struct expr *expr)
{
    uint32_t used;
    operand head = compile_head(compiler, expr, &used);
    uint32_t count = expr->sequence.count - 1 - used;
    if (count == 0) {
        return head;
    }
    struct call *call = NODE_NEW(call, run_call, expr->where, count, count * sizeof(operand));
    if (count <= 2) {
        call->node.run = count == 1 ? run_call_one : run_call_two;
    }
    call->function = head;
    for (uint32_t index = 0; index < count; index++) {
        call->arguments[index] =
            compile_lazily(compiler, expr->sequence.items[1 + used + index], 0);
    }
    return (operand)call;
}
