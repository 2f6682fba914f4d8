#include "store/trace/tracer.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "store/trace/loader.h"
#include "store/trace/quick.h"
#include "store/util/file.h"

enum {
    CALL_RETURNED = SIGTRAP | 0x80,
    CALL_INSTRUCTION_SIZE = 2,
    FIRST_RESTART_CODE = 512,
    ON_THE_WAY_OUT = 2,         /* PTRACE_EVENTMSG_SYSCALL_EXIT, of Linux 5.3 */
    LEAVE_REQUEST = 0x6c656176, /* to ptrace, which knows no such request */
};

static struct system_call **find(struct tracer *tracer, pid_t thread)
{
    VECTOR_EACH (call, &tracer->threads)
        if ((*call)->thread == thread)
            return call;
    return NULL;
}

struct system_call *tracer_thread(struct tracer *tracer, pid_t thread)
{
    struct system_call **known = find(tracer, thread);
    if (known)
        return *known;
    struct system_call *call = NEW(struct system_call);
    *call = (struct system_call){.tracer = tracer, .thread = thread};
    VECTOR_PUSH(&tracer->threads, call);
    return call;
}

static void forget(struct tracer *tracer, pid_t thread)
{
    struct system_call **known = find(tracer, thread);
    if (!known)
        return;
    call_end(*known);
    free(*known);
    *known = tracer->threads.items[--tracer->threads.count];
}

void tracer_invite(pid_t tracer)
{
    syscall(SYS_ptrace, LEAVE_REQUEST, 0, 0, 0, 0, 0);
    prctl(PR_SET_PTRACER, tracer);
}

static void let_go(struct system_call *call)
{
    call->leaving = true;
}

void tracer_allow_leaving(struct tracer *tracer)
{
    VECTOR_PUSH(&tracer->rules, (struct call_rule){SYS_ptrace, .handler = let_go,
                                                   .tests = {ARGUMENT_IS(0, LEAVE_REQUEST)}});
}

static bool explain_refusal(struct error *error)
{
    AUTO_BUFFER scope = {0};
    AUTO_ERROR ignored = {0};
    file_read(AT_FDCWD, "/proc/sys/kernel/yama/ptrace_scope", 64, &scope, &ignored);
    if (scope.length && scope.data[0] >= '2')
        return error_hint(error, "ptrace is turned off; an administrator can run "
                                 "'sysctl kernel.yama.ptrace_scope=1'");
    return error_hint(error, "a debugger may be tracing kiln already, or a system-call filter or a "
                             "security module forbids ptrace");
}

bool tracer_attach(struct tracer *tracer, pid_t process, struct error *error)
{
    long options = PTRACE_O_TRACESECCOMP | PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC |
                   PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE |
                   PTRACE_O_EXITKILL;
    if (ptrace(PTRACE_SEIZE, process, NULL, options) != 0) {
        error_system(error, "cannot trace a process");
        return explain_refusal(error);
    }
    char self[PATH_MAX];
    if (call_read_link("/proc/self", self) < 0 || strtol(self, NULL, 10) != getpid())
        return error_set(error,
                         "cannot trace a process: /proc is missing, or shows other processes");
    tracer_thread(tracer, process);
    return true;
}

bool tracer_submit(const struct tracer *tracer, struct error *error)
{
    struct sock_fprog program =
        call_rules_compile(&tracer->rules, SECCOMP_RET_TRACE, tracer->confining);
    AUTO_FREE struct sock_filter *code = program.filter;
    return (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
            prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0) ||
           error_system(error, "cannot install a system-call filter");
}

/* Errors of ptrace need no care here: they mean that the thread was killed, which waitpid tells. */
static void resume(const struct system_call *call, int signal)
{
    ptrace(call->awaited ? PTRACE_SYSCALL : PTRACE_CONT, call->thread, NULL, (long)signal);
}

void tracer_decide(struct system_call *call)
{
    call_begin(call);
    /* The filter of an outer tracer may stop calls that these rules do not name. */
    const struct call_rule *rule =
        call_rules_find(&call->tracer->rules, call->number, call->arguments);
    if (rule && rule->handler) {
        call->context = rule->context;
        rule->handler(call);
    }
}

static void enter_call(struct system_call *call)
{
    if (ptrace(PTRACE_GETREGS, call->thread, NULL, &call->registers) != 0)
        return;
    if (call->takeover) {
        call_begin(call);
        call->takeover(call);
        ptrace(PTRACE_SETREGS, call->thread, NULL, &call->registers);
        return;
    }
    bool marked = call->registers.orig_rax == SYS_openat && call->registers.rdx & QUICK_DIVERTED;
    tracer_decide(call);
    struct user_regs_struct registers;
    bool changed = call_prepare(call, &registers);
    /* The kernel runs the filters once more on a call that it is to carry out, so the mark stays
     * until that is over. */
    if (marked) {
        call->registers.rdx &= ~(uint64_t)QUICK_DIVERTED;
        registers.rdx = call->answered ? call->registers.rdx : registers.rdx;
        changed = true;
    }
    if (changed)
        ptrace(PTRACE_SETREGS, call->thread, NULL, &registers);
    call->awaited = !call->answered && (changed || call->after);
    if (!call->awaited && !call->leaving)
        call_end(call);
}

/* With its own number and arguments back, a call that a signal broke off restarts as it should. */
static void leave_call(struct system_call *call)
{
    struct user_regs_struct registers;
    if (ptrace(PTRACE_GETREGS, call->thread, NULL, &registers) != 0)
        return;
    call->result = (long)registers.rax;
    /* gVisor and Linux before 4.8 stop once more on the way in. */
    if (call->result == -ENOSYS && !call->entered) {
        unsigned long direction = 0;
        ptrace(PTRACE_GETEVENTMSG, call->thread, NULL, &direction);
        call->entered = true;
        if (direction != ON_THE_WAY_OUT)
            return;
    }
    if (call->after)
        call->after(call);
    registers = call->registers;
    registers.rax = call->result;
    if (call->again) {
        registers.rax = registers.orig_rax;
        registers.orig_rax = -1;
        registers.rip -= CALL_INSTRUCTION_SIZE;
    }
    ptrace(PTRACE_SETREGS, call->thread, NULL, &registers);
    bool broken_off = call->result <= -FIRST_RESTART_CODE;
    call_end(call);
    call->broken_off = broken_off;
}

/* The thread that called execve has become the first of its process, whichever it was. */
static struct system_call *enter_program(struct tracer *tracer, pid_t process)
{
    unsigned long former = process;
    ptrace(PTRACE_GETEVENTMSG, process, NULL, &former);
    if ((pid_t)former != process)
        forget(tracer, process);
    struct system_call *call = tracer_thread(tracer, (pid_t)former);
    call->thread = call->process = process;
    AUTO_FREE struct loader_job *job = TAKE(call->state);
    call_end(call);
    if (job)
        loader_start(call, TAKE(job));
    return call;
}

static void handle_stop(struct tracer *tracer, pid_t thread, int status)
{
    int event = status >> 16, signal = WSTOPSIG(status);
    struct system_call *call =
        event == PTRACE_EVENT_EXEC ? enter_program(tracer, thread) : tracer_thread(tracer, thread);
    if (event == PTRACE_EVENT_SECCOMP)
        enter_call(call);
    else if (signal == CALL_RETURNED)
        leave_call(call);
    else if (!event || event == PTRACE_EVENT_STOP)
        quick_restart(call);

    if (call->leaving) {
        ptrace(PTRACE_DETACH, thread, NULL, NULL);
        forget(tracer, thread);
    } else if (event == PTRACE_EVENT_STOP && signal != SIGTRAP) {
        /* Job control has stopped it, and it stays so until SIGCONT. */
        ptrace(PTRACE_LISTEN, thread, NULL, NULL);
    } else {
        resume(call, event || signal == CALL_RETURNED ? 0 : signal);
    }
}

/* Serves the queue until a thread has stopped or ended. `changes` is readable then. */
static void serve_queue(struct tracer *tracer, int changes)
{
    struct pollfd watched[] = {{changes, POLLIN, 0}, {tracer->queue, POLLIN, 0}};
    while (poll(watched, ARRAY_LENGTH(watched), -1) > 0) {
        if (watched[1].revents & POLLIN)
            quick_serve(tracer);
        else if (watched[1].revents)
            watched[1].fd = -1;
        struct signalfd_siginfo ignored;
        if (watched[0].revents && read(changes, &ignored, sizeof ignored) > 0)
            return;
    }
}

int tracer_serve(struct tracer *tracer, pid_t process)
{
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGCHLD);
    AUTO_CLOSE int changes = tracer->has_queue ? signalfd(-1, &wanted, SFD_CLOEXEC) : -1;
    for (int status;;) {
        pid_t thread = waitpid(-1, &status, __WALL | (tracer->has_queue ? WNOHANG : 0));
        if (thread < 0 && errno != EINTR)
            return 0;
        if (thread == 0) {
            serve_queue(tracer, changes);
        } else if (thread > 0 && WIFSTOPPED(status)) {
            handle_stop(tracer, thread, status);
        } else if (thread > 0) {
            forget(tracer, thread);
            if (thread == process)
                return status;
        }
    }
}

/* A process that was born a moment ago is not known yet, but it stops before it does anything. */
void tracer_kill_all(struct tracer *tracer)
{
    VECTOR_EACH (call, &tracer->threads)
        kill((*call)->thread, SIGKILL);
    int status;
    for (pid_t thread; (thread = waitpid(-1, &status, __WALL)) > 0 || errno == EINTR;)
        if (thread > 0 && WIFSTOPPED(status))
            kill(thread, SIGKILL);
}

bool tracer_has(pid_t thread)
{
    siginfo_t ignored;
    return thread > 0 && waitid(P_PID, thread, &ignored, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0;
}

void tracer_free(struct tracer *tracer)
{
    while (tracer->threads.count)
        forget(tracer, tracer->threads.items[0]->thread);
    free(tracer->threads.items);
    free(tracer->rules.items);
    mounts_free(&tracer->mounts);
}
