#include "store/namespace/support.h"

#include <linux/capability.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STACK_SIZE = 32 * 1024 };

bool namespace_may_mount(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
    return syscall(SYS_capget, &header, sets) == 0 &&
           sets[CAP_TO_INDEX(CAP_SYS_ADMIN)].effective & CAP_TO_MASK(CAP_SYS_ADMIN);
}

static int take_steps(void *steps)
{
    const struct setup *setup = steps;
    return setup && setup_apply(setup) < setup->count ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* The child shares this memory, as after vfork, so its cost does not grow with the heap. It ends
 * with no signal, so its status is there even if the caller ignores SIGCHLD. */
bool namespace_try(int namespaces, const struct setup *setup)
{
    _Alignas(16) char stack[STACK_SIZE];
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pid_t child =
        clone(take_steps, stack + sizeof stack, namespaces | CLONE_VM | CLONE_VFORK, (void *)setup);
    int status = -1;
    if (child > 0)
        waitpid(child, &status, __WALL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return status == 0;
}
