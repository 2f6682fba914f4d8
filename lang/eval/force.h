/* Thunks, and forcing them. Every function here takes any value, thunk or not, and may fail. */
#pragma once

#include "lang/eval/attrs.h"
#include "lang/eval/list.h"
#include "lang/eval/string.h"
#include "lang/eval/value.h"

/* While pending, `head` points at the code, and `slots` are the variables that it uses. Afterwards
 * the first slot is the result. A function is laid out alike (code/code.h). */
struct thunk {
    uintptr_t head;
    value slots[];
};

/* The low bits of `head`. */
enum {
    THUNK_RUNNING = 1, /* or it threw, if no activation has it */
    THUNK_APPLY = 2,   /* `head` points at a function instead, and the one slot is its argument */
    THUNK_DONE = 4,
};

value thunk_evaluate(struct thunk *thunk);

/* The result if it is known, else the thunk itself. Evaluates nothing. */
static inline value value_peek(value any)
{
    if (value_tag(any) != TAG_THUNK) {
        return any;
    }
    const struct thunk *thunk = value_object(any, TAG_THUNK);
    return thunk->head & THUNK_DONE ? thunk->slots[0] : any;
}

/* Whether this is a thunk that is being evaluated right now. */
bool value_is_in_progress(value any);

/* Evaluates far enough to know the type. The result is never a thunk. */
static inline value force(value any)
{
    if (value_tag(any) != TAG_THUNK) {
        return any;
    }
    struct thunk *thunk = value_object(any, TAG_THUNK);
    return thunk->head & THUNK_DONE ? thunk->slots[0] : thunk_evaluate(thunk);
}

/* Whether the language can tell this forced value from a copy that another thunk gave: equality can
 * for functions, and printing for lists. */
static inline bool value_has_identity(value forced)
{
    return (value_tag(forced) == TAG_LIST || value_tag(forced) == TAG_FUNCTION) &&
           forced != list_value(&list_empty);
}

/* Forces the value in a list, set or frame, and puts the result in its place, unless the thunk must
 * stay there as its identity. */
static inline value force_slot(value *slot)
{
    value any = *slot;
    if (value_tag(any) != TAG_THUNK) {
        return any;
    }
    value forced = force(any);
    if (!value_has_identity(forced)) {
        *slot = forced;
    }
    return forced;
}

/* Forces everything inside the value too. Cycles are allowed. */
value force_deeply(value any);

/* Fails with "expected a list but found an integer: 1". `expected` is the phrase, "a list". */
_Noreturn void fail_type(const char *expected, value found) __attribute__((cold));
_Noreturn void fail_type_at(position where, const char *expected, value found)
    __attribute__((cold));

/* The forced value, after checking its tag. */
static inline value force_tag(value any, enum tag tag)
{
    value forced = force(any);
    if (value_tag(forced) != tag) {
        fail_type(type_phrase((enum type)tag), forced);
    }
    return forced;
}

static inline struct attrs *force_attrs(value any)
{
    return as_attrs(force_tag(any, TAG_ATTRS));
}

static inline struct list *force_list(value any)
{
    return as_list(force_tag(any, TAG_LIST));
}

static inline const struct string *force_string(value any)
{
    return as_string(force_tag(any, TAG_STRING));
}

/* A string that refers to no store path. */
const struct string *force_plain_string(value any);

static inline bool force_bool(value any)
{
    value forced = force(any);
    if (forced != VALUE_TRUE && forced != VALUE_FALSE) {
        fail_type("a Boolean", forced);
    }
    return forced == VALUE_TRUE;
}

static inline int64_t force_int(value any)
{
    value forced = force(any);
    if (value_type(forced) != TYPE_INT) {
        fail_type("an integer", forced);
    }
    return as_int(forced);
}

/* Accepts integers too. */
double force_float(value any);

/* A function, or a set with `__functor`. */
value force_function(value any);

/* Whether the set has `type = "derivation"`. */
bool attrs_is_derivation(struct attrs *attrs);

/* A thunk that has given this result already. */
value thunk_finished(value result);

/* Thunks for `function argument` and `function first second`. */
value thunk_apply(value function, value argument);
value thunk_apply2(value function, value first, value second);

/* A thunk for `compute(first, second)`, whose result may be a thunk itself. */
value thunk_defer(value (*compute)(value first, value second), value first, value second);
