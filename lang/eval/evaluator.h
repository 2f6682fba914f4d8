/* The way in. The collector belongs to the process, so the evaluator does too: there is one at a
 * time, on one thread, and the functions of lang/ may be called only from inside evaluator_run. */
#pragma once

#include "lang/eval/value.h"
#include "lang/syntax/source.h"
#include "store/util/error.h"
#include "store/util/reporter.h"

struct evaluator_options {
    /* Gives the string, with context, that "${path}" stands for. */
    value (*copy_to_store)(const char *path);
    struct reporter *reporter; /* for `builtins.trace` and `builtins.warn` */
    const char *home;          /* for `~/` paths; NULL makes them an error */
    bool pure;                 /* leave out the impure builtins */
    bool show_trace;           /* report every frame of a failure */
    bool trace_verbose;        /* let `builtins.traceVerbose` print */
    bool abort_on_warn;        /* make `builtins.warn` fail */
    bool colour;               /* use terminal colours in reports */
    unsigned max_call_depth;   /* 0 for the default, 10,000 */
    unsigned gc_stress;        /* if not 0, collect after this many allocations */
};

/* Runs `body` on the evaluator's own large stack. If it fails, the report goes into `error`.
 * No value may be used once this returns. */
bool evaluator_run(const struct evaluator_options *options, void (*body)(void *data), void *data,
                   struct error *error);

/* Gives the memory of the last evaluation back to the system. Worth its time before a long build.
 */
void evaluator_release(void);

/* The options of the running evaluator. */
const struct evaluator_options *evaluator_options(void);

/* Replaces their `reporter`. */
void evaluator_set_reporter(struct reporter *reporter);

/* Parses and evaluates the source, which is copied. `scope` is NULL, or a set whose attributes are
 * variables, as for `scopedImport`. */
value evaluate_source(const struct source_text *source, value scope);

/* The same, but only syntax and scope are checked now: the result may be a thunk. */
value evaluate_source_lazily(const struct source_text *source, value scope);

/* Checks syntax and scope, and returns the expression as a string, fully parenthesised. */
value evaluate_syntax(const struct source_text *source);

/* The set of variables that are always in scope, `builtins` among them. */
value evaluator_globals(void);

/* Makes the evaluation fail at its next function call. Safe in a signal handler. */
void evaluator_interrupt(void);

/* Withdraws an interruption that has not taken effect yet. */
void evaluator_resume(void);
