#include "store/trace/rule.h"

#include <errno.h>
#include <linux/audit.h>
#include <linux/seccomp.h>

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)
#define IF_EQUAL(value, skip_if_so, skip_if_not) \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, skip_if_so, skip_if_not)
#define EMIT(code, instruction) VECTOR_PUSH(code, (struct sock_filter)instruction)

enum { TEST_LENGTH = 3 }; /* instructions */

struct filter_code {
    struct sock_filter *items;
    size_t count;
    size_t capacity;
};

void call_rules_add(struct call_rules *rules, const struct call_rule *table, size_t count,
                    void *context)
{
    for (size_t i = 0; i < count; i++) {
        VECTOR_PUSH(rules, table[i]);
        rules->items[rules->count - 1].context = context;
    }
}

static bool holds(struct call_test test, const uint64_t *arguments)
{
    return ((arguments[test.argument] & test.mask) == test.value) != test.negated;
}

const struct call_rule *call_rules_find(const struct call_rules *rules, long number,
                                        const uint64_t *arguments)
{
    VECTOR_EACH (rule, rules)
        if (rule->number == number && holds(rule->tests[0], arguments) &&
            holds(rule->tests[1], arguments))
            return rule;
    return NULL;
}

/* The call's number is in the accumulator before and after. A call that no rule names is judged by
 * its number alone, which lets the kernel remember the verdict and skip the filter. */
static void emit_rule(struct filter_code *code, const struct call_rule *rule, uint32_t action)
{
    unsigned tests = rule->tests[1].mask ? 2 : rule->tests[0].mask ? 1 : 0;
    EMIT(code, IF_EQUAL(rule->number, 0, tests ? tests * TEST_LENGTH + 2 : 1));
    for (unsigned i = 0; i < tests; i++) {
        struct call_test test = rule->tests[i];
        unsigned rest = (tests - 1 - i) * TEST_LENGTH + 1;
        EMIT(code, LOAD(args[test.argument]));
        EMIT(code, BPF_STMT(BPF_ALU | BPF_AND | BPF_K, test.mask));
        EMIT(code, IF_EQUAL(test.value, test.negated ? rest : 0, test.negated ? 0 : rest));
    }
    EMIT(code, RETURN(action));
    if (tests)
        EMIT(code, LOAD(nr));
}

struct sock_fprog call_rules_compile(const struct call_rules *rules, uint32_t action, bool strict)
{
    struct filter_code code = {0};
    EMIT(&code, LOAD(arch));
    EMIT(&code, IF_EQUAL(AUDIT_ARCH_X86_64, 1, 0));
    EMIT(&code, RETURN(strict ? SECCOMP_RET_ERRNO | ENOSYS : SECCOMP_RET_ALLOW));
    EMIT(&code, LOAD(nr));
    VECTOR_EACH (rule, rules) {
        if (rule->handler && !strict) {
            struct call_rule pass = {rule->number, .tests = {ARGUMENT_IS(5, CALL_RULES_PASS)}};
            emit_rule(&code, &pass, SECCOMP_RET_ALLOW);
        }
        emit_rule(&code, rule, rule->handler ? action : SECCOMP_RET_ERRNO | rule->answer);
    }
    EMIT(&code, RETURN(SECCOMP_RET_ALLOW));
    return (struct sock_fprog){code.count, code.items};
}
