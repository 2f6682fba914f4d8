/* Errors of evaluation. They unwind by longjmp, so a frame that calls anything in lang/ must hold
 * only collected memory: release everything else first.
 *
 * The place of an error is never passed around. Running code keeps a chain of activations on the C
 * stack, and a failure takes its position and its trace from there. */
#pragma once

#include "lang/eval/value.h"
#include "lang/syntax/source.h"

#include <signal.h>

enum failure_kind {
    FAILURE_ERROR,
    FAILURE_THROWN,     /* `throw` or `assert`: the only kind that `tryEval` catches */
    FAILURE_INCOMPLETE, /* a syntax error at the end of the text, which more lines might fix */
};

enum activation_kind {
    ACTIVATION_THUNK,     /* subject: the thunk */
    ACTIVATION_CALL,      /* subject: the function's code */
    ACTIVATION_BUILTIN,   /* subject: the `struct builtin` */
    ACTIVATION_NESTED,    /* one level of a walk through nested data */
    ACTIVATION_ATTRIBUTE, /* subject: the name, as text */
    ACTIVATION_NOTE,      /* subject: a `struct note` */
    ACTIVATION_CONTEXT,   /* subject: the message given to `addErrorContext` */
    ACTIVATION_PLACE,     /* no subject: only says where errors are */
};

/* One thing that the evaluator is in the middle of. It lives in the C frame that is doing it. */
struct activation {
    struct activation *outer;
    const void *subject;
    position where;
    enum activation_kind kind;
};

/* A line for the trace, formatted only if there is an error. */
struct note {
    struct activation activation;
    /* With up to two %s: "while evaluating attribute '%s' of derivation '%s'". */
    const char *format;
    const char *first;
    const char *second;
};

/* The running thread of evaluation. Private to lang/eval. */
extern struct control {
    struct activation *innermost;
    uint32_t depth_left;     /* how many more calls may nest */
    const char *stack_limit; /* the C stack must not grow below this */
    struct handler *handler;
    volatile sig_atomic_t interrupted; /* then `stack_limit` is set so that every check fails */
} control;

struct trace_entry {
    enum activation_kind kind;
    position where;
    const void *subject; /* a name, a note's text or NULL; for ACTIVATION_CONTEXT still a value */
};

/* In collected memory. */
struct failure {
    enum failure_kind kind;
    const char *message;
    const char *hint;          /* what to do about it, or NULL */
    struct trace_entry *trace; /* innermost first */
    size_t trace_length;
};

_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2), cold));

/* With a position, if not 0, that is more exact than the innermost activation's. */
_Noreturn void fail_at(position where, const char *format, ...)
    __attribute__((format(printf, 2, 3), cold));

/* Raises the kind, message and hint of `failure`. The texts must outlive the unwinding. */
_Noreturn void fail_with(position where, struct failure failure) __attribute__((cold));

/* Runs `body`, and returns NULL or the reason why it did not finish. */
const struct failure *failure_catch(void (*body)(void *data), void *data);

/* The same for FAILURE_THROWN alone, without the cost of a trace. Returns whether `body` finished.
 */
bool failure_catch_thrown(void (*body)(void *data), void *data);

/* For what is known to throw. Does so at once if nobody will read the message, and else returns. */
void failure_throw_again(void);

/* Lets the last failure, and what it refers to, be collected. */
void failure_forget(void);

static inline void activation_push(struct activation *activation, enum activation_kind kind,
                                   const void *subject, position where)
{
    *activation = (struct activation){control.innermost, subject, where, kind};
    control.innermost = activation;
}

static inline void activation_pop(const struct activation *activation)
{
    control.innermost = activation->outer;
}

_Noreturn void fail_too_deep(void) __attribute__((cold));

/* Like push and pop, but counted against the limit on depth. Any C function that recurses through
 * values must enter at each level: with ACTIVATION_ATTRIBUTE where it follows an attribute, which
 * puts the name in the error's attribute path, else with ACTIVATION_NESTED. */
static inline void activation_enter(struct activation *activation, enum activation_kind kind,
                                    const void *subject, position where)
{
    activation_push(activation, kind, subject, where);
    if (control.depth_left-- == 0 || (const char *)activation < control.stack_limit) {
        fail_too_deep();
    }
}

static inline void activation_leave(const struct activation *activation)
{
    control.depth_left++;
    activation_pop(activation);
}

static inline void note_push(struct note *note, position where, const char *format,
                             const char *first, const char *second)
{
    note->format = format;
    note->first = first;
    note->second = second;
    activation_push(&note->activation, ACTIVATION_NOTE, note, where);
}

static inline void note_pop(const struct note *note)
{
    activation_pop(&note->activation);
}
