#include "store/sandbox/method.h"

#include <sched.h>

#include "store/namespace/support.h"
#include "store/util/thread.h"

enum {
    ESSENTIAL = CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWUTS | CLONE_NEWIPC,
    DISPENSABLE = CLONE_NEWNET | CLONE_NEWCGROUP,
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct {
    struct method method;
    bool worked;
} remembered[SANDBOX_ONLY_TRACED + 1] = {[SANDBOX_ONLY_TRACED] = {{.traced = true}}};

struct method method_first(enum sandbox_choice choice)
{
    WITH_MUTEX(&mutex);
    return remembered[choice].method;
}

static int find_missing(void)
{
    if (!namespace_try(ESSENTIAL, NULL))
        return 0;
    return (namespace_try(ESSENTIAL | CLONE_NEWNET, NULL) ? 0 : CLONE_NEWNET) |
           (namespace_try(ESSENTIAL | CLONE_NEWCGROUP, NULL) ? 0 : CLONE_NEWCGROUP);
}

/* Sets a flag, and returns whether it was not set before. */
static bool turn_on(bool *flag)
{
    bool was = *flag;
    *flag = true;
    return !was;
}

bool method_next(struct method *method, enum sandbox_choice choice, enum refusal refusal)
{
    int missing = refusal == REFUSED_CLONE ? find_missing() : 0;
    if (missing & ~method->missing) {
        method->missing |= missing;
        return true;
    }
    switch (refusal) {
    case REFUSED_NOTHING: return false;
    case REFUSED_PTRACE:
        if (!turn_on(&method->untraceable))
            return false;
        /* Namespaces may have wanted the tracer only to vary a rebuild. */
        if (!method->traced)
            return true;
        method->traced = false;
        return method->proc_is_covered && turn_on(&method->host_proc);
    case REFUSED_PROC:
        method->proc_is_covered = true;
        if (namespace_may_mount() && turn_on(&method->bare_proc))
            return true;
        if (choice != SANDBOX_EITHER || method->untraceable)
            return turn_on(&method->host_proc);
        break;
    case REFUSED_CLONE:
    case REFUSED_MOUNTS: break;
    }
    return choice == SANDBOX_EITHER && !method->untraceable && turn_on(&method->traced);
}

bool method_remember(const struct method *method, enum sandbox_choice choice)
{
    WITH_MUTEX(&mutex);
    struct method *known = &remembered[choice].method;
    /* A build that has the network finds out less than others, and may end after them. */
    bool weaker = method->traced > known->traced || method->missing & ~known->missing ||
                  method->host_proc > known->host_proc;
    bool news = turn_on(&remembered[choice].worked) || weaker;
    if (news)
        *known = *method;
    return news;
}

int method_namespaces(const struct method *method, bool network)
{
    return ESSENTIAL | (DISPENSABLE & ~method->missing & ~(network ? CLONE_NEWNET : 0));
}
