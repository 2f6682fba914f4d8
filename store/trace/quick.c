#include "store/trace/quick.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "store/util/file.h"

/* From <linux/seccomp.h> of Linux 6.6. */
#define SET_QUEUE_FLAGS SECCOMP_IOW(4, __u64)
enum { WAKE_ON_THIS_PROCESSOR = 1 };

/* The kernel's own codes, which only a tracer sees. */
enum { RESTART_IF_HANDLER_AGREES = 512, RESTART_ALWAYS = 513 };

union descriptor_parcel {
    struct cmsghdr header;
    char room[CMSG_SPACE(sizeof(int))];
};

static int install_filter(const struct tracer *tracer)
{
    struct call_rules quick = {0};
    VECTOR_EACH (rule, &tracer->rules)
        if (rule->quick)
            VECTOR_PUSH(&quick, *rule);
    AUTO_FREE struct call_rule *rules = quick.items;
    /* Without this call, only a stopped thread's memory can be read. */
    if (!rules || process_vm_readv(getpid(), NULL, 0, NULL, 0, 0) != 0)
        return -1;
    struct sock_fprog program = call_rules_compile(&quick, SECCOMP_RET_USER_NOTIF, true);
    AUTO_FREE struct sock_filter *code = program.filter;
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                        &program);
}

bool quick_offer(const struct tracer *tracer, int socket)
{
    AUTO_CLOSE int queue = install_filter(tracer);
    union descriptor_parcel parcel = {{CMSG_LEN(sizeof queue), SOL_SOCKET, SCM_RIGHTS}};
    memcpy(CMSG_DATA(&parcel.header), &queue, sizeof queue);
    struct msghdr message = {.msg_iov = &(struct iovec){"", 1},
                             .msg_iovlen = 1,
                             .msg_control = &parcel,
                             .msg_controllen = queue < 0 ? 0 : sizeof parcel};
    return sendmsg(socket, &message, MSG_NOSIGNAL) == 1;
}

bool quick_accept(struct tracer *tracer, int socket)
{
    union descriptor_parcel parcel;
    char byte;
    struct msghdr message = {.msg_iov = &(struct iovec){&byte, 1},
                             .msg_iovlen = 1,
                             .msg_control = &parcel,
                             .msg_controllen = sizeof parcel};
    if (recvmsg(socket, &message, MSG_CMSG_CLOEXEC) != 1)
        return false;
    tracer->has_queue = message.msg_controllen > 0;
    if (tracer->has_queue) {
        memcpy(&tracer->queue, CMSG_DATA(&parcel.header), sizeof tracer->queue);
        ioctl(tracer->queue, SET_QUEUE_FLAGS, WAKE_ON_THIS_PROCESSOR);
    }
    return true;
}

/* Puts the tracer's descriptor into the caller, as the call's result. That takes Linux 5.14. */
static void hand_over(int queue, uint64_t id, struct system_call *call)
{
    AUTO_CLOSE int file = (int)call->result;
    struct seccomp_notif_addfd gift = {.id = id,
                                       .flags = SECCOMP_ADDFD_FLAG_SEND,
                                       .srcfd = file,
                                       .newfd_flags = call->arguments[2] & O_CLOEXEC};
    call->result = ioctl(queue, SECCOMP_IOCTL_NOTIF_ADDFD, &gift) < 0 ? -errno : 0;
    call->answered = call->result != -EINVAL;
}

/* A signal may take the thread out of the call meanwhile. But it then stops for the tracer before
 * it runs any code, so what a handler writes to its memory does no harm. */
void quick_serve(struct tracer *tracer)
{
    struct seccomp_notif request = {0};
    if (ioctl(tracer->queue, SECCOMP_IOCTL_NOTIF_RECV, &request) != 0)
        return;
    const __u64 *given = request.data.args;
    struct system_call *call = tracer_thread(tracer, (pid_t)request.pid);
    call->registers = (struct user_regs_struct){.orig_rax = request.data.nr,
                                                .rdi = given[0],
                                                .rsi = given[1],
                                                .rdx = given[2],
                                                .r10 = given[3],
                                                .r8 = given[4],
                                                .r9 = given[5]};
    call->quick = true;
    tracer_decide(call);

    bool delivered = false;
    if (call->gives_descriptor) {
        hand_over(tracer->queue, request.id, call);
        delivered = call->result == 0;
    }
    bool diverted = !call->answered;
    if (diverted)
        ptrace(PTRACE_INTERRUPT, call->thread, NULL, NULL);
    struct seccomp_notif_resp response = {.id = request.id,
                                          .val = diverted ? -RESTART_ALWAYS : call->result};
    if (!delivered)
        ioctl(tracer->queue, SECCOMP_IOCTL_NOTIF_SEND, &response);
    call_end(call);
    call->diverted = diverted;
}

/* A signal ends the wait in the queue. No program expects `stat` to fail with EINTR. */
void quick_restart(struct system_call *call)
{
    struct user_regs_struct *registers = &call->registers;
    bool diverted = TAKE(call->diverted);
    if (!call->tracer->has_queue || TAKE(call->broken_off) || call->awaited ||
        ptrace(PTRACE_GETREGS, call->thread, NULL, registers) != 0)
        return;
    long result = (long)registers->rax;
    call_begin(call);
    const struct call_rule *rule =
        call_rules_find(&call->tracer->rules, call->number, call->arguments);
    if (!rule || !rule->quick ||
        (result != -RESTART_IF_HANDLER_AGREES && result != -RESTART_ALWAYS))
        return;
    registers->rax = -RESTART_ALWAYS;
    registers->rdx |= diverted ? QUICK_DIVERTED : 0;
    ptrace(PTRACE_SETREGS, call->thread, NULL, registers);
}
