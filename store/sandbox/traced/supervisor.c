#include "store/sandbox/traced/supervisor.h"

#include <errno.h>
#include <linux/capability.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "store/gpu/exposure.h"
#include "store/sandbox/traced/identity.h"
#include "store/sandbox/traced/landlock.h"
#include "store/sandbox/traced/neighbours.h"
#include "store/sandbox/traced/root.h"
#include "store/sandbox/traced/sockets.h"
#include "store/sandbox/vary/interception.h"
#include "store/trace/path_calls.h"
#include "store/trace/quick.h"
#include "store/util/file.h"
#include "store/util/path.h"
#include "store/view/traced_view.h"

struct supervisor {
    const struct init_task *task;
    char *directory; /* the sandbox's, free of links */
    struct tracer tracer;
    struct traced_root root;
    struct neighbours neighbours;
    struct sockets sockets;
    struct interception interception;
};

/* Each of these would let another process than the tracer decide on a call. */
static const struct call_rule rules_against_rivals[] = {
    {SYS_ptrace, .answer = EPERM},
    {SYS_seccomp, .tests = {ARGUMENT_HAS(1, SECCOMP_FILTER_FLAG_NEW_LISTENER)}, .answer = EINVAL},
};

static _Noreturn void finish(struct init_report *report, const struct error *error)
{
    if (error->message) {
        snprintf(report->message, sizeof report->message, "%s", error->message);
        snprintf(report->hint, sizeof report->hint, "%s", error->hint ?: "");
    }
    init_send(report);
    _exit(EXIT_SUCCESS);
}

/* The kernel allows a new /proc in a user namespace only if one that is wholly in sight exists. */
static bool mount_bare_proc(void)
{
    return unshare(CLONE_NEWNS) == 0 && mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) == 0 &&
           mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) == 0;
}

static _Noreturn void run_init(const struct init_task *task)
{
    struct init_task inner = *task;
    inner.output = STDOUT_FILENO;
    inner.channel = INIT_CHANNEL;
    pid_t init = init_start(&inner);
    if (init < 0)
        init_send(&(struct init_report){.refusal = REFUSED_CLONE, .code = errno});
    else
        waitpid(init, NULL, 0);
    _exit(EXIT_SUCCESS);
}

/* The tracer acts for the builder, so it may have no more power. With no_new_privs, not even root
 * gets any back. */
static bool drop_capabilities(struct error *error)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
    return syscall(SYS_capset, &header, none) == 0 ||
           error_system(error, "cannot give up root's capabilities");
}

static bool plan_traced(struct supervisor *supervisor, struct error *error)
{
    const struct sandbox *sandbox = supervisor->task->sandbox;
    struct tracer *tracer = &supervisor->tracer;
    if (!(supervisor->directory = realpath(sandbox->directory, NULL)))
        return error_system(error, "cannot find '%s'", sandbox->directory);
    if (sandbox->unconfined) {
        AUTO_FREE char *folder = path_join(supervisor->directory, TRACED_FOLDER);
        return traced_view_plan(tracer, sandbox->store_directory,
                                sandbox->gpu ? &sandbox->gpu->driver : NULL, folder, true, error);
    }
    tracer->confining = true;
    landlock_add_rules(&tracer->rules);
    path_calls_add(tracer);
    identity_add_rules(tracer);
    neighbours_add_rules(&supervisor->neighbours, tracer);
    return drop_capabilities(error) && traced_root_make(&supervisor->root, supervisor->task->layout,
                                                        supervisor->directory, tracer, error);
}

static bool plan(struct supervisor *supervisor, struct error *error)
{
    const struct init_task *task = supervisor->task;
    const struct sandbox *sandbox = task->sandbox;
    struct tracer *tracer = &supervisor->tracer;
    if (task->method.traced && !plan_traced(supervisor, error))
        return false;
    if (task->traces_sockets) {
        tracer->confining = true;
        sockets_add_rules(&supervisor->sockets, tracer, sandbox->network);
        call_rules_add(&tracer->rules, rules_against_rivals, ARRAY_LENGTH(rules_against_rivals),
                       NULL);
    }
    supervisor->interception.shift = task->shift;
    if (sandbox->varied)
        interception_add_rules(&supervisor->interception, &tracer->rules);
    return true;
}

static bool confine(const struct supervisor *supervisor, struct error *error)
{
    const struct init_task *task = supervisor->task;
    AUTO_FREE char *work = path_join(supervisor->directory, SANDBOX_WORK);
    AUTO_FREE char *generated = path_join(supervisor->directory, TRACED_GENERATED);
    if (chdir(work) != 0)
        return error_system(error, "cannot enter '%s'", work);
    if (task->sandbox->varied)
        init_vary_processors();
    if (task->sandbox->unconfined)
        return true;
    if (landlock_is_available() &&
        !landlock_restrict(&supervisor->tracer.mounts, generated, task->sandbox->network, error))
        return false;
    return (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
            prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, task->filter) == 0) ||
           error_system(error, "cannot install the system-call filter");
}

/* It talks to the tracer over `line`. If it fails it reports to kiln, which heeds the first report.
 */
static _Noreturn void run_child(const struct supervisor *supervisor, int line)
{
    const struct init_task *task = supervisor->task;
    struct init_report report = {0};
    struct error error = {0};
    char byte = 0;
    /* This comes first: if kiln runs in a traced view, calls stop from the invitation on. */
    if (task->method.traced && !confine(supervisor, &error))
        finish(&report, &error);
    tracer_invite(getppid());
    if (!quick_offer(&supervisor->tracer, line) || read(line, &byte, 1) != 1)
        _exit(EXIT_FAILURE);
    if (!tracer_submit(&supervisor->tracer, &error)) {
        report.refusal = REFUSED_PTRACE;
        finish(&report, &error);
    }
    if (!task->method.traced)
        run_init(task);
    report.outcome =
        (struct sandbox_outcome){.ending = SANDBOX_NOT_STARTED, .code = init_exec(task->sandbox)};
    finish(&report, &error);
}

static pid_t start_child(struct supervisor *supervisor, struct init_report *report,
                         struct error *error)
{
    int ends[2];
    pid_t child = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ? fork() : -1;
    if (child < 0)
        return error_system(error, "cannot start a process");
    close(ends[child == 0]);
    if (child == 0)
        run_child(supervisor, ends[0]);
    AUTO_CLOSE int line = ends[1];
    if (quick_accept(&supervisor->tracer, line) &&
        !tracer_attach(&supervisor->tracer, child, error)) {
        report->refusal = REFUSED_PTRACE;
        return 0;
    }
    /* This process holds a copy of kiln's memory. */
    if (prctl(PR_SET_DUMPABLE, 0) != 0 || write(line, "", 1) != 1)
        return error_system(error, "cannot start a process");
    return child;
}

static volatile sig_atomic_t builder;

/* The tracer sleeps in waitpid, so it takes a signal to tell it that kiln has hung up. */
static void check_channel(int number)
{
    (void)number;
    int before = errno;
    if (poll(&(struct pollfd){INIT_CHANNEL, POLLIN, 0}, 1, 0) > 0 && builder > 0)
        kill(TAKE(builder), SIGKILL);
    errno = before;
}

static void run_builder(struct supervisor *supervisor, pid_t child, struct sandbox_outcome *outcome)
{
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGIO);
    builder = child;
    sigaction(SIGIO, &(struct sigaction){.sa_handler = check_channel}, NULL);
    fcntl(INIT_CHANNEL, F_SETOWN, getpid());
    fcntl(INIT_CHANNEL, F_SETFL, O_ASYNC);
    check_channel(SIGIO);
    sigprocmask(SIG_UNBLOCK, &wanted, NULL);
    int status = tracer_serve(&supervisor->tracer, child);
    sigprocmask(SIG_BLOCK, &wanted, NULL);

    outcome->ending = !builder            ? SANDBOX_CANCELLED
                      : WIFEXITED(status) ? SANDBOX_EXITED
                                          : SANDBOX_KILLED;
    outcome->code = WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status);
}

_Noreturn void supervisor_run(const struct init_task *task)
{
    struct init_report report = {0};
    struct error error = {0};
    struct supervisor supervisor = {.task = task};
    if (!init_detach(task, "kiln-tracer"))
        _exit(EXIT_FAILURE);
    /* If this fails, so does init, and says why. */
    if (task->method.bare_proc && !task->method.traced)
        mount_bare_proc();
    if (!task->has_tracer)
        run_init(task);

    if (task->method.traced && !init_forget_the_caller(task->sandbox))
        error_system(&error, "cannot open /dev/null");
    pid_t child =
        !error.message && plan(&supervisor, &error) ? start_child(&supervisor, &report, &error) : 0;
    if (child && task->method.traced)
        run_builder(&supervisor, child, &report.outcome);
    else if (child)
        tracer_serve(&supervisor.tracer, child);
    tracer_kill_all(&supervisor.tracer);
    neighbours_release(&supervisor.neighbours);
    sockets_release(&supervisor.sockets);
    report.outcome.usual_clock =
        task->sandbox->shifted && (!task->shift || supervisor.interception.failed);
    if (child && !task->method.traced) {
        send(INIT_CHANNEL, &report.outcome.usual_clock, sizeof(bool), MSG_NOSIGNAL);
        _exit(EXIT_SUCCESS);
    }
    finish(&report, &error);
}
