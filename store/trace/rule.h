/* Which system calls are singled out, and what becomes of them. One list of rules makes both the
 * kernel's filter and the tracer's choice of a handler, so the two cannot disagree. x86-64 only. */
#pragma once

#include <linux/filter.h>
#include <stdbool.h>
#include <stdint.h>

#include "store/util/vector.h"

struct system_call;
typedef void call_handler(struct system_call *call);

/* Holds if the low 32 bits of an argument, under `mask`, are `value`. `{0}` always holds. */
struct call_test {
    unsigned argument;
    uint32_t mask;
    uint32_t value;
    bool negated;
};

/* clang-format off */
#define ARGUMENT_IS(argument, value) {argument, UINT32_MAX, value, false}
#define ARGUMENT_IS_NOT(argument, value) {argument, UINT32_MAX, value, true}
#define ARGUMENT_HAS(argument, bits) {argument, bits, 0, true}
/* clang-format on */

struct call_rule {
    int number;
    call_handler *handler; /* if NULL, the kernel gives `answer` without stopping the caller */
    struct call_test tests[2];
    int answer;    /* an errno; 0 makes the call return 0 */
    void *context; /* for the handler */
    bool quick; /* it may come by way of quick.h: it changes nothing, and the handler answers it */
};

/* The first rule that fits a call decides. Calls that none fits go through. `{0}` is empty. */
struct call_rules {
    struct call_rule *items;
    size_t count;
    size_t capacity;
};

void call_rules_add(struct call_rules *rules, const struct call_rule *table, size_t count,
                    void *context);

/* NULL if none fits. */
const struct call_rule *call_rules_find(const struct call_rules *rules, long number,
                                        const uint64_t *arguments);

/* A call that has this as its sixth argument passes a filter that is not strict. */
enum { CALL_RULES_PASS = 0x6b696c6e };

/* Calls with a handler get `action`, which is one of SECCOMP_RET_*. 32-bit calls get ENOSYS from a
 * `strict` filter, and otherwise go through. The caller frees `filter`. */
struct sock_fprog call_rules_compile(const struct call_rules *rules, uint32_t action, bool strict);
