#include "store/sandbox/vary/interception.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/futex.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "store/sandbox/vary/directory_order.h"
#include "store/util/file.h"

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define ALLOW BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)
#define NOTIFY BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF)

/* For one call, goes to `if_true` or `if_false` by a test of one argument. */
#define DECIDE(call, argument, test, value, if_true, if_false)             \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 4), LOAD(args[argument]), \
        BPF_JUMP(BPF_JMP | (test) | BPF_K, value, 0, 1), if_true, if_false

int interception_start(void)
{
    if (syscall(__NR_pidfd_getfd, -1, -1, 0) != 0 && errno != EBADF)
        return -1;
    struct sock_filter code[] = {
        LOAD(arch),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, seccomp_arch_native(), 1, 0),
        ALLOW,
        LOAD(nr),
        DECIDE(SYS_getdents64, 3, BPF_JEQ, INTERCEPTION_PASS, ALLOW, NOTIFY),
#ifdef CLOCK_SHIFT_START_CALL
        DECIDE(CLOCK_SHIFT_START_CALL, 0, BPF_JEQ, CLOCK_SHIFT_START_REQUEST, NOTIFY, ALLOW),
        DECIDE(SYS_clock_nanosleep, 1, BPF_JSET, TIMER_ABSTIME, NOTIFY, ALLOW),
        DECIDE(SYS_timer_settime, 1, BPF_JSET, TIMER_ABSTIME, NOTIFY, ALLOW),
        DECIDE(SYS_timerfd_settime, 1, BPF_JSET, TIMER_ABSTIME, NOTIFY, ALLOW),
        /* Most futex waits have no deadline, and are too frequent to intercept. */
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_futex, 0, 5),
        LOAD(args[1]),
        BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, FUTEX_CLOCK_REALTIME, 0, 3),
        LOAD(args[3]),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 0, 1, 0),
        NOTIFY,
#endif
        ALLOW,
    };
    struct sock_fprog program = {ARRAY_LENGTH(code), code};
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                        &program);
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
    bool applied = !shift || clock_shift_apply(shift, &request);
    struct seccomp_notif_resp response = {.id = request.id,
                                          .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    /* If the answer cannot be sent, the process is gone, and nothing was lost. */
    return ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response) != 0 || applied;
}

int interception_open(const struct seccomp_notif *request, const char *name, int flags)
{
    char path[48] = {0};
    char *start = path + sizeof path / 2;
    strcpy(start, name);
    *--start = '/';
    for (uint32_t thread = request->pid; thread > 0; thread /= 10)
        *--start = (char)('0' + thread % 10);
    start -= strlen("/proc/");
    memcpy(start, "/proc/", sizeof "/proc/" - 1);
    return open(start, flags | O_CLOEXEC);
}
