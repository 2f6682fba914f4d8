/* refuse WHAT[,WHAT...] PROGRAM ARGUMENT... runs a program as on a host that refuses those things.
 * "docker" is what Docker's default filter refuses, of the calls that kiln makes. */
#define _GNU_SOURCE
#include <errno.h>
#include <sched.h>
#include <seccomp.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/personality.h>
#include <unistd.h>

enum { LANDLOCK_CREATE_RULESET = 444 };

static const struct {
    const char *what;
    int call;
    int answer;
    uint64_t bits; /* of the first argument, if not 0 */
} refusals[] = {
    {"docker", SCMP_SYS(clone), EPERM, CLONE_NEWUSER},
    {"docker", SCMP_SYS(clone), EPERM, CLONE_NEWNS},
    {"docker", SCMP_SYS(clone3), ENOSYS, 0},
    {"docker", SCMP_SYS(unshare), EPERM, 0},
    {"docker", SCMP_SYS(setns), EPERM, 0},
    {"docker", SCMP_SYS(mount), EPERM, 0},
    {"docker", SCMP_SYS(pidfd_getfd), EPERM, 0},
    {"docker", SCMP_SYS(personality), EPERM, ADDR_NO_RANDOMIZE},
    /* As under Ubuntu 24.04's AppArmor, a namespace can be made, and grants nothing. */
    {"mounts", SCMP_SYS(mount), EACCES, 0},
    {"cgroup", SCMP_SYS(clone), EINVAL, CLONE_NEWCGROUP},
    {"landlock", LANDLOCK_CREATE_RULESET, ENOSYS, 0},
    {"ptrace", SCMP_SYS(ptrace), EPERM, 0},
    {"pidfd_getfd", SCMP_SYS(pidfd_getfd), ENOSYS, 0},
    {"process_vm", SCMP_SYS(process_vm_readv), EPERM, 0},
    {"process_vm", SCMP_SYS(process_vm_writev), EPERM, 0},
};

static bool add(scmp_filter_ctx rules, const char *what)
{
    bool known = false;
    for (size_t i = 0; i < sizeof refusals / sizeof *refusals; i++) {
        uint64_t bits = refusals[i].bits;
        if (strcmp(refusals[i].what, what) != 0)
            continue;
        known = true;
        if (seccomp_rule_add(rules, SCMP_ACT_ERRNO(refusals[i].answer), refusals[i].call, bits != 0,
                             SCMP_A0(SCMP_CMP_MASKED_EQ, bits, bits)) != 0)
            return false;
    }
    return known;
}

int main(int count, char **arguments)
{
    scmp_filter_ctx rules = seccomp_init(SCMP_ACT_ALLOW);
    bool ready = count > 2;
    for (char *what; ready && (what = strsep(&arguments[1], ","));)
        ready = add(rules, what);
    if (ready && seccomp_load(rules) == 0)
        execvp(arguments[2], arguments + 2);
    fputs("refuse: cannot run the program so\n", stderr);
    return 2;
}
