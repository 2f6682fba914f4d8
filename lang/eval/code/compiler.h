/* From a resolved syntax tree to code. Each file of this folder has one family of expressions: the
 * nodes, how they run and how they are compiled. Compiling evaluates nothing. */
#pragma once

#include "lang/eval/code/code.h"
#include "lang/syntax/syntax.h"

/* A thunk or function that is being compiled. */
struct unit {
    struct unit *outer;
    bool is_function;
    uint32_t level; /* how many functions it is in, counting itself */
    uint32_t reach; /* the level of the outermost closure that it reads through links */
    uint32_t next_local;
    uint32_t local_count; /* the most that `next_local` has been */
    struct capture *captures;
    uint32_t capture_count;
};

struct compiler {
    struct arena *scratch; /* the syntax tree's */
    struct unit *unit;
    struct unit **functions; /* those around `unit`, from level 1 */
    uint32_t deepest;        /* the entries that there is room for */
    uint32_t depth;
};

/* Where a variable's value is. Variables that only rename another share its home. */
struct home {
    value constant;       /* if it is known already; else */
    struct expr *inlined; /* if the variable has one use, where this is compiled instead; else */
    struct unit *unit;    /* the innermost one that has the variable in its frame, */
    operand place;        /* and where */
    uint32_t level;       /* of the unit that declares it */
    const struct expr *lambda; /* the definition, if it is known to be a function */
    bool is_copy; /* of `constant`, with an identity of its own, for which it has a place too */
    struct variable *direct_with; /* for a deep `with`, the innermost that is not */
};

/* A node that starts with `struct node node`, and whose last field has `items` bytes. */
#define NODE_NEW(type, function, at, item_count, items)                  \
    __extension__({                                                      \
        struct type *created = code_allocate(sizeof *created + (items)); \
        created->node = (struct node){function, at, item_count};         \
        created;                                                         \
    })

/* compile.c */

/* The value of a whole text, as a thunk. */
value compile_root(struct arena *scratch, struct expr *root);

/* For `evaluate` and for `delay`. `name` is what the expression is defined as, or 0. */
operand compile(struct compiler *compiler, struct expr *expr);
operand compile_lazily(struct compiler *compiler, struct expr *expr, symbol name);

/* The value, possibly a thunk, if the expression has the same one every time. Else NULL. */
value constant_of(const struct expr *expr);

/* The same where the value is kept. Selecting a function gives it a new identity, which takes a
 * thunk: `[ builtins.add ] == [ builtins.add ]` is false. */
value constant_shared(const struct expr *expr);

/* The builtin, if that is what the expression is known to be. */
const struct builtin *builtin_of(const struct expr *expr);

/* For `delay`, and for `evaluate` too unless the constant is a thunk. */
operand constant_operand(value constant);

/* unit.c */
void unit_begin(struct compiler *compiler, struct unit *unit, bool is_function);

/* With a signature, the code is a function's, and the caller sets its arity. */
struct code *unit_finish(struct compiler *compiler, operand body, position where, symbol name,
                         const struct signature *signature);

/* Gives the variable the next local slot, until the caller restores `next_local`. */
void home_in_frame(struct compiler *compiler, struct variable *variable);

/* The operand for a home that is in some frame. Captures it if that is an outer one. */
operand home_place(struct compiler *compiler, struct home *home);

struct code *compile_thunk(struct compiler *compiler, struct expr *expr, symbol name);

/* The code of a function for a lambda, else of a thunk. */
struct code *compile_code(struct compiler *compiler, struct expr *expr, symbol name);

/* scope.c */

/* The variables of a `let`, `rec`, `with` or `inherit (set)`, while its body is compiled. */
struct scope {
    struct variable **stored; /* those that need a slot */
    uint32_t count;
    uint32_t first_local;
};

/* Code names each set that a variable from `with` may be in, but only up to this depth. A deeper
 * `with` holds the list `[ set ]`, or `[ set list ]` with the list of the one around it. */
enum { DIRECT_WITH_LIMIT = 8 };

/* A variable that is used once has no slot, and one that is not used has no home. */
struct scope scope_open(struct compiler *compiler, const struct bindings *bindings);

/* Gives every variable a thunk of its own. */
struct scope scope_open_thunks(struct compiler *compiler, const struct bindings *bindings);

operand scope_close(struct compiler *compiler, struct scope scope, operand body, bool only_thunks);
operand compile_let(struct compiler *compiler, struct expr *expr);
operand compile_with(struct compiler *compiler, struct expr *expr);

/* lambda.c */
struct code *compile_lambda(struct compiler *compiler, struct expr *expr, symbol name);

/* strictness.c */

/* Fills in the lambdas of the chain that one function stands for, and returns their number. */
unsigned lambda_chain(const struct expr *lambda, const struct expr *chain[ARITY_LIMIT]);

/* The `strict` of the function that a chain makes. */
unsigned lambda_strictness(const struct expr *const *chain, unsigned arity);

/* apply.c */
operand compile_call(struct compiler *compiler, struct expr *expr);

/* access.c */
operand compile_select(struct compiler *compiler, struct expr *expr); /* and `?` */
operand compile_with_variable(struct compiler *compiler, struct expr *expr);

/* Checks that a forced value can name an attribute. */
const struct string *evaluate_name(value name, position where);

/* collections.c */
operand compile_list(struct compiler *compiler, struct expr *expr);
operand compile_attrs(struct compiler *compiler, struct expr *expr);
operand compile_update(struct compiler *compiler, struct expr *expr);
operand compile_concatenate(struct compiler *compiler, struct expr *expr);

/* logic.c */
operand compile_logic(struct compiler *compiler, struct expr *expr);

/* arithmetic.c */
operand compile_add(struct compiler *compiler, struct expr *expr);

/* These return 0 unless the expression is of their kind. The first is for a call of a builtin that
 * stands for an operator. The second is for `delay`: it adds or subtracts at once if it can. */
operand compile_arithmetic(struct compiler *compiler, struct expr *call);
operand compile_counting(struct compiler *compiler, struct expr *expr, symbol name);

/* interpolate.c */
operand compile_interpolation(struct compiler *compiler, struct expr *expr);

/* `first + rest[0] + rest[1] ...`, where `first` is forced and no number. */
value join_text(value first, const operand *rest, uint32_t count, struct frame frame,
                position where);

/* A node with two operands. */
struct binary {
    struct node node;
    operand left;
    operand right;
};

operand compile_binary(struct compiler *compiler, value (*run)(struct node *, struct frame),
                       position where, struct expr *const operands[2]);

/* Any number, in `node.count`. */
struct sequence {
    struct node node;
    operand items[];
};
