#include "store/sandbox/vary/interception.h"

#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "store/sandbox/vary/directory_order.h"
#include "store/trace/call.h"
#include "store/util/file.h"

static void shift_clock(struct system_call *call)
{
    struct interception *interception = call->context;
    if (interception->shift &&
        !clock_shift_apply(interception->shift, call->thread, call->number, call->arguments))
        interception->failed |= errno != ESRCH && errno != ENOENT;
}

static const struct call_rule varied[] = {
    {SYS_getdents64, .handler = directory_order_handle},
    {CLOCK_SHIFT_START_CALL, .handler = shift_clock, {ARGUMENT_IS(0, CLOCK_SHIFT_START_REQUEST)}},
    {SYS_clock_nanosleep, .handler = shift_clock, {ARGUMENT_HAS(1, TIMER_ABSTIME)}},
    {SYS_timer_settime, .handler = shift_clock, {ARGUMENT_HAS(1, TIMER_ABSTIME)}},
    {SYS_timerfd_settime, .handler = shift_clock, {ARGUMENT_HAS(1, TIMER_ABSTIME)}},
    /* Most futex waits have no deadline, and are too frequent to intercept. */
    {SYS_futex,
     .handler = shift_clock,
     {ARGUMENT_HAS(1, FUTEX_CLOCK_REALTIME), ARGUMENT_IS_NOT(3, 0)}},
};

void interception_add_rules(struct interception *interception, struct call_rules *rules)
{
    call_rules_add(rules, varied, ARRAY_LENGTH(varied), interception);
}

bool interception_is_possible(void)
{
    return syscall(__NR_pidfd_getfd, -1, -1, 0) == 0 || errno == EBADF;
}

/* It binds init too, whose own getdents64 carries the pass. */
static struct sock_fprog filter;

static void compile(void)
{
    const struct call_rules all = {.items = (struct call_rule *)varied,
                                   .count = ARRAY_LENGTH(varied)};
    filter = call_rules_compile(&all, SECCOMP_RET_USER_NOTIF, false);
}

void interception_prepare(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, compile);
}

int interception_start(void)
{
    if (!interception_is_possible())
        return -1;
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                        &filter);
}

bool interception_answer(int listener, const struct clock_shift *shift)
{
    struct seccomp_notif request = {0};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &request) != 0)
        return true;
    if (request.data.nr == SYS_getdents64) {
        directory_order_answer(listener, &request);
        return true;
    }
    uint64_t arguments[6];
    memcpy(arguments, request.data.args, sizeof arguments);
    bool applied =
        !shift || clock_shift_apply(shift, (pid_t)request.pid, request.data.nr, arguments);
    struct seccomp_notif_resp response = {.id = request.id,
                                          .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    /* If the answer cannot be sent, the process is gone, and nothing was lost. */
    return ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response) != 0 || applied;
}

int interception_open(pid_t thread, const char *name, int flags)
{
    char path[48] = {0};
    char *start = path + sizeof path / 2;
    strcpy(start, name);
    *--start = '/';
    for (; thread > 0; thread /= 10)
        *--start = (char)('0' + thread % 10);
    start -= strlen("/proc/");
    memcpy(start, "/proc/", sizeof "/proc/" - 1);
    return open(start, flags | O_CLOEXEC);
}
