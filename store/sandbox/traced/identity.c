#include "store/sandbox/traced/identity.h"

#include <errno.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "store/sandbox/layout.h"

static uint32_t id_of(const struct system_call *call)
{
    return *(const uint32_t *)call->context;
}

static void get(struct system_call *call)
{
    call_answer(call, id_of(call));
}

static void get_three(struct system_call *call)
{
    bool written = true;
    for (int i = 0; i < 3; i++)
        written &= call_write(call, call->arguments[i], call->context, sizeof(uint32_t));
    call_answer(call, written ? 0 : -EFAULT);
}

/* As in a user namespace, no other id exists. */
static void set(struct system_call *call, int count)
{
    bool same = true;
    for (int i = 0; i < count; i++) {
        uint32_t id = (uint32_t)call->arguments[i];
        same &= id == id_of(call) || (count > 1 && id == UINT32_MAX);
    }
    call_answer(call, same ? 0 : -EINVAL);
}

static void set_one(struct system_call *call)
{
    set(call, 1);
}

static void set_two(struct system_call *call)
{
    set(call, 2);
}

static void set_three(struct system_call *call)
{
    set(call, 3);
}

static void name_host(struct system_call *call)
{
    struct utsname names;
    uname(&names);
    strncpy(names.nodename, LAYOUT_HOST_NAME, sizeof names.nodename);
    strncpy(names.domainname, LAYOUT_DOMAIN_NAME, sizeof names.domainname);
    call_answer(call, call_write(call, call->arguments[0], &names, sizeof names) ? 0 : -EFAULT);
}

static const struct call_rule user_rules[] = {
    {SYS_getuid, .handler = get, .quick = true},
    {SYS_geteuid, .handler = get, .quick = true},
    {SYS_getresuid, .handler = get_three},
    {SYS_setfsuid, .handler = get},
    {SYS_setuid, .handler = set_one},
    {SYS_setreuid, .handler = set_two},
    {SYS_setresuid, .handler = set_three},
};

static const struct call_rule group_rules[] = {
    {SYS_getgid, .handler = get, .quick = true},
    {SYS_getegid, .handler = get, .quick = true},
    {SYS_getresgid, .handler = get_three},
    {SYS_setfsgid, .handler = get},
    {SYS_setgid, .handler = set_one},
    {SYS_setregid, .handler = set_two},
    {SYS_setresgid, .handler = set_three},
};

void identity_add_rules(struct tracer *tracer)
{
    tracer->real.user = geteuid();
    tracer->real.group = getegid();
    tracer->seeming.user = LAYOUT_USER;
    tracer->seeming.group = LAYOUT_GROUP;
    call_rules_add(&tracer->rules, user_rules, ARRAY_LENGTH(user_rules), &tracer->seeming.user);
    call_rules_add(&tracer->rules, group_rules, ARRAY_LENGTH(group_rules), &tracer->seeming.group);
    VECTOR_PUSH(&tracer->rules, (struct call_rule){SYS_uname, .handler = name_host});
}
