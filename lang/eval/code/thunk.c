/* Making thunks and closures, and running thunks. */
#include "lang/eval/call.h"
#include "lang/eval/code/code.h"

static inline struct thunk *make(const struct node *node, struct frame frame)
{
    const struct code *code = (const struct code *)node;
    struct thunk *closure = closure_allocate(code);
    closure_capture(code, closure->slots, frame);
    return closure;
}

value run_make_thunk(struct node *node, struct frame frame)
{
    return value_tagged(make(node, frame), TAG_THUNK);
}

value run_make_closure(struct node *node, struct frame frame)
{
    return value_tagged(make(node, frame), TAG_FUNCTION);
}

/* For a thunk that cannot simply be run. */
static __attribute__((cold, noinline)) value evaluate_again(struct thunk *thunk)
{
    if (!(thunk->head & THUNK_RUNNING)) {
        fail_too_deep();
    }
    if (!value_is_in_progress(value_tagged(thunk, TAG_THUNK))) {
        failure_throw_again();
        /* The failure will be reported, and only meeting it anew gives its trace. */
        thunk->head &= ~(uintptr_t)THUNK_RUNNING;
        return thunk_evaluate(thunk);
    }
    const struct code *code = thunk->head & THUNK_APPLY ? NULL : thunk_code(thunk);
    if (code && code->name) {
        fail_at(code->node.where, "infinite recursion encountered: '%s' depends on itself",
                symbol_text(code->name));
    }
    fail_at(code ? code->node.where : 0, "infinite recursion encountered");
}

value thunk_evaluate(struct thunk *thunk)
{
    struct activation activation;
    if (thunk->head & THUNK_RUNNING || (const char *)&activation < control.stack_limit) {
        return evaluate_again(thunk);
    }
    activation_push(&activation, ACTIVATION_THUNK, thunk, 0);
    const struct code *code = thunk_code(thunk);
    thunk->head |= THUNK_RUNNING;
    value result;
    if (thunk->head & THUNK_APPLY) {
        result = call(value_tagged(code, TAG_FUNCTION), thunk->slots[0]);
    } else {
        value *locals = alloca(code->local_count * sizeof(value));
        result = evaluate(code->body, closure_frame(code, thunk->slots, locals));
        /* What the thunk captured may now die. The volatile keeps this from calling memset. */
        for (uint32_t index = 1, count = code->node.count; index < count; index++) {
            ((volatile value *)thunk->slots)[index] = NULL;
        }
    }
    thunk->slots[0] = result;
    thunk->head = THUNK_DONE;
    activation_pop(&activation);
    return result;
}

/* Defines the code of a thunk that is written in C, and runs the statement that follows. */
#define NATIVE_THUNK(name, capture_count)                                              \
    static value name##_run(value *captures);                                          \
    static value name##_enter(struct node *node, struct frame frame)                   \
    {                                                                                  \
        (void)node;                                                                    \
        return name##_run(frame.captures);                                             \
    }                                                                                  \
    static const struct node name##_body = {.run = name##_enter};                      \
    static const struct code name = {                                                  \
        .node.count = (capture_count), .linked = true, .body = (operand)&name##_body}; \
    static value name##_run(value *captures)

NATIVE_THUNK(forward, 1)
{
    return force(captures[0]);
}

NATIVE_THUNK(apply_one, 2)
{
    return call(captures[0], captures[1]);
}

NATIVE_THUNK(apply_two, 3)
{
    return call2(captures[0], captures[1], captures[2]);
}

NATIVE_THUNK(deferred, 3)
{
    return force(((value(*)(value, value))captures[2])(captures[0], captures[1]));
}

static inline value make_native(const struct code *code, value first, value second, value third)
{
    struct thunk *thunk = heap_allocate(sizeof *thunk + 3 * sizeof(value));
    thunk->head = (uintptr_t)code;
    thunk->slots[0] = first;
    thunk->slots[1] = second;
    thunk->slots[2] = third;
    return value_tagged(thunk, TAG_THUNK);
}

value thunk_finished(value result)
{
    struct thunk *thunk = heap_allocate(sizeof *thunk + sizeof(value));
    thunk->head = THUNK_DONE;
    thunk->slots[0] = result;
    return value_tagged(thunk, TAG_THUNK);
}

value thunk_apply(value function, value argument)
{
    if (value_tag(function) != TAG_FUNCTION) {
        return make_native(&apply_one, function, argument, NULL);
    }
    struct thunk *thunk = heap_allocate(sizeof *thunk + sizeof(value));
    thunk->head = (uintptr_t)as_closure(function) | THUNK_APPLY;
    thunk->slots[0] = argument;
    return value_tagged(thunk, TAG_THUNK);
}

value thunk_apply2(value function, value first, value second)
{
    return make_native(&apply_two, function, first, second);
}

value thunk_defer(value (*compute)(value first, value second), value first, value second)
{
    return make_native(&deferred, first, second, (value)compute);
}

void thunk_redirect(value thunk, value target)
{
    struct thunk *redirected = value_object(thunk, TAG_THUNK);
    redirected->head = (uintptr_t)&forward;
    redirected->slots[0] = target;
}
