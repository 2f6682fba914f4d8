#include "store/sandbox/init.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <net/if.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "store/sandbox/vary/interception.h"
#include "store/util/file.h"
#include "store/util/text.h"

enum { SKIPPED_PROCESS_IDS = 137, LAUNCH_STACK_SIZE = 32 * 1024 };

/* An inherited descriptor would hold another build's lock or pipe open. */
bool init_detach(const struct init_task *task, const char *name)
{
    int channel = fcntl(task->channel, F_DUPFD, INIT_CHANNEL + 1);
    int output = fcntl(task->output, F_DUPFD, INIT_CHANNEL + 1);
    if (channel < 0 || output < 0 || dup3(channel, INIT_CHANNEL, O_CLOEXEC) < 0 ||
        dup2(output, STDOUT_FILENO) < 0 || dup2(output, STDERR_FILENO) < 0)
        return false;
    file_close_from(INIT_CHANNEL + 1);
    /* In a session of its own, the builder cannot reach the user's terminal. */
    setsid();
    umask(022);
    prctl(PR_SET_NAME, name);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    return true;
}

/* Anyone may read /proc/1/cmdline, which shows the memory that kiln's arguments are in. */
static bool erase_command_line(void)
{
    AUTO_CLOSE int file = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    char chunk[4096];
    size_t total = 0;
    ssize_t length;
    while ((length = read(file, chunk, sizeof chunk)) > 0)
        total += length;
    memset(program_invocation_name, 0, total);
    return length == 0;
}

/* In gVisor it is up from the start, and cannot be changed. */
static bool raise_loopback(void)
{
    AUTO_CLOSE int control = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    struct ifreq request = {.ifr_name = "lo", .ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING};
    return ioctl(control, SIOCSIFFLAGS, &request) == 0 ||
           (ioctl(control, SIOCGIFFLAGS, &request) == 0 && request.ifr_flags & IFF_UP);
}

/* Returns the work that failed, or NULL. */
static const char *confine(const struct init_task *task)
{
    static const char host[] = LAYOUT_HOST_NAME;
    static const char domain[] = LAYOUT_DOMAIN_NAME;
    /* gVisor wants the second one's NUL, and Linux does not mind it. */
    if (sethostname(host, sizeof host - 1) != 0 || setdomainname(domain, sizeof domain) != 0)
        return "set the host name";
    if (task->namespaces & CLONE_NEWNET && !raise_loopback())
        return "bring up the loopback interface";
    /* This process holds a copy of kiln's memory. The builder has no capabilities once it has
     * started, so it can neither trace this process nor read it through /proc. */
    if (!erase_command_line() || prctl(PR_SET_DUMPABLE, 0) != 0)
        return "hide kiln from the builder";
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, task->filter) != 0)
        return "install the system-call filter";
    return NULL;
}

static void set_soft_limit(int resource, rlim_t wanted)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) == 0) {
        limit.rlim_cur = MIN(wanted, limit.rlim_max);
        setrlimit(resource, &limit);
    }
}

bool init_forget_the_caller(const struct sandbox *sandbox)
{
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    set_soft_limit(RLIMIT_CORE, 0);
    set_soft_limit(RLIMIT_STACK, 8 << 20);
    set_soft_limit(RLIMIT_NOFILE, 4096);
    /* Addresses leak into outputs through hash tables. Containers may forbid this call. */
    personality((sandbox->narrow ? PER_LINUX32 : PER_LINUX) | ADDR_NO_RANDOMIZE);
    if (sandbox->input == SANDBOX_INPUT_INHERITED)
        return true;
    close(STDIN_FILENO);
    return open("/dev/null", O_RDONLY) == STDIN_FILENO;
}

/* Runs `function` in a child that shares this memory until it execs or ends, as vfork does. */
static pid_t launch(int (*function)(void *), void *argument)
{
    _Alignas(16) char stack[LAUNCH_STACK_SIZE];
    return clone(function, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD, argument);
}

static int do_nothing(void *argument)
{
    (void)argument;
    return 0;
}

void init_vary_processors(void)
{
    /* Giving up the current processor spreads the loss when several rebuilds run. */
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0 && CPU_COUNT(&allowed) > 1) {
        CPU_CLR(sched_getcpu(), &allowed);
        sched_setaffinity(0, sizeof allowed, &allowed);
    }
}

__attribute__((no_sanitize_address)) int init_exec(const struct sandbox *sandbox)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    if (sandbox->input != SANDBOX_INPUT_TERMINAL)
        setpgid(0, 0);
    else if (setsid() < 0 || dup2(STDOUT_FILENO, STDIN_FILENO) < 0 ||
             ioctl(STDIN_FILENO, TIOCSCTTY, 0) != 0)
        return errno;
    execve(sandbox->program, sandbox->arguments, sandbox->environment);
    return errno;
}

struct start {
    const struct sandbox *sandbox;
    int code; /* the errno of a failed execve */
};

/* It does not return, so the sanitizer would leave its marks on a stack that init goes on using. */
__attribute__((no_sanitize_address)) static int start_builder(void *argument)
{
    struct start *start = argument;
    start->code = init_exec(start->sandbox);
    return EXIT_FAILURE;
}

/* Returns when the builder has ended, or kiln has hung up. */
static void await(pid_t builder, int children, int listener, const struct clock_shift *shift,
                  struct sandbox_outcome *outcome)
{
    struct pollfd watched[] = {
        {INIT_CHANNEL, POLLIN, 0}, {children, POLLIN, 0}, {listener, POLLIN, 0}};
    outcome->ending = SANDBOX_CANCELLED;
    while (poll(watched, ARRAY_LENGTH(watched), -1) >= 0 && !watched[0].revents) {
        if (watched[2].revents & POLLIN && !interception_answer(listener, shift))
            outcome->usual_clock = true;
        struct signalfd_siginfo ignored;
        if (!watched[1].revents || read(children, &ignored, sizeof ignored) < 0)
            continue;
        int status;
        for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG | __WALL)) > 0;)
            if (ended == builder) {
                outcome->ending = WIFEXITED(status) ? SANDBOX_EXITED : SANDBOX_KILLED;
                outcome->code = WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status);
                return;
            }
    }
}

/* Without a PID namespace, the kernel does not do this. Orphans become children of this process,
 * so killing its children until there are none reaches every descendant. */
static void kill_descendants(pid_t builder)
{
    kill(-builder, SIGKILL);
    for (;;) {
        AUTO_CLOSE int file = open("/proc/thread-self/children", O_RDONLY | O_CLOEXEC);
        char text[32] = {0};
        if (read(file, text, sizeof text - 1) <= 0)
            return;
        pid_t child = (pid_t)strtol(text, NULL, 10);
        if (child <= 0 || kill(child, SIGKILL) != 0)
            return;
        waitpid(child, NULL, __WALL);
    }
}

/* Returns the work that failed, or NULL. */
static const char *run_builder(const struct init_task *task, struct sandbox_outcome *outcome)
{
    const struct sandbox *sandbox = task->sandbox;
    if (!init_forget_the_caller(sandbox))
        return "open /dev/null";
    int listener = -1;
    if (sandbox->varied) {
        for (int i = 0; i < SKIPPED_PROCESS_IDS; i++)
            waitpid(launch(do_nothing, NULL), NULL, 0);
        init_vary_processors();
    }
    if (sandbox->varied && !task->has_tracer) {
        listener = interception_start();
        outcome->usual_order = listener < 0;
        outcome->usual_clock = sandbox->shifted && (listener < 0 || !task->shift);
    }

    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGCHLD);
    int children = signalfd(-1, &wanted, SFD_CLOEXEC);
    struct start start = {.sandbox = sandbox};
    pid_t builder = children < 0 ? -1 : launch(start_builder, &start);
    if (builder < 0)
        return "start a process";
    if (start.code) {
        outcome->ending = SANDBOX_NOT_STARTED;
        outcome->code = start.code;
        return NULL;
    }
    await(builder, children, listener, task->shift, outcome);
    if (sandbox->unconfined)
        kill_descendants(builder);
    return NULL;
}

void init_send(const struct init_report *report)
{
    send(INIT_CHANNEL, report, sizeof *report, MSG_NOSIGNAL);
}

/* A step that only makes or finds a file would fail in any kind of sandbox. */
static enum refusal refusal_of(const struct setup_step *step)
{
    if (step->action == SETUP_MOUNT && step->type && text_equal(step->type, "proc"))
        return REFUSED_PROC;
    return step->action == SETUP_FILE || step->action == SETUP_DIRECTORY ||
                   step->action == SETUP_LINK || step->action == SETUP_ENTER
               ? REFUSED_NOTHING
               : REFUSED_MOUNTS;
}

static _Noreturn void init_run(const struct init_task *task)
{
    if (!init_detach(task, "kiln-init"))
        _exit(EXIT_FAILURE);
    struct init_report report = {0};
    size_t done;
    /* Made in one call with the user namespace, gVisor's mount namespace would not belong to it. */
    if (task->namespaces & CLONE_NEWNS && unshare(CLONE_NEWNS) != 0) {
        report.refusal = REFUSED_CLONE;
    } else if ((done = setup_apply(task->setup)) < task->setup->count) {
        report.failed_step = &task->setup->items[done];
        report.refusal = refusal_of(report.failed_step);
    } else if (task->filter && (report.failed_work = confine(task))) {
        report.refusal = REFUSED_MOUNTS;
    } else {
        report.failed_work = run_builder(task, &report.outcome);
    }
    report.code = errno;
    init_send(&report);
    _exit(EXIT_SUCCESS);
}

/* Unless ThreadSanitizer is told of a raw fork, the child inherits its locks as they stand. */
#ifdef __SANITIZE_THREAD__
void __sanitizer_syscall_pre_impl_fork(void);
void __sanitizer_syscall_post_impl_fork(long process);
#else
#define __sanitizer_syscall_pre_impl_fork()
#define __sanitizer_syscall_post_impl_fork(process)
#endif

/* The raw call, since only it can fork into a PID namespace from one thread of many. */
pid_t init_start(const struct init_task *task)
{
    int namespaces = task->namespaces & ~CLONE_NEWNS;
    __sanitizer_syscall_pre_impl_fork();
    pid_t process = (pid_t)syscall(SYS_clone, namespaces | SIGCHLD, NULL, NULL, NULL, NULL);
    __sanitizer_syscall_post_impl_fork(process);
    if (process == 0)
        init_run(task);
    return process;
}
