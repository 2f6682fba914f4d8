#include "store/sandbox/sandbox.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "store/gpu/exposure.h"
#include "store/namespace/namespace_errors.h"
#include "store/sandbox/filter.h"
#include "store/sandbox/init.h"
#include "store/sandbox/mounting.h"
#include "store/sandbox/traced/landlock.h"
#include "store/sandbox/traced/root.h"
#include "store/sandbox/traced/supervisor.h"
#include "store/sandbox/vary/interception.h"
#include "store/util/clock.h"
#include "store/util/file.h"
#include "store/util/path.h"
#include "store/view/view.h"

enum { PAUSE_MILLISECONDS = 200, READ_SIZE = 32 * 1024 };

struct child {
    pid_t process;
    int output;
    int channel;
};

bool sandbox_prepare(int directory, struct error *error)
{
    static const char *const names[] = {SANDBOX_WORK, SANDBOX_TEMPORARY, SANDBOX_OUTPUTS};
    /* A setgid bit and a default ACL, both common on shared disks, would pass to every file. */
    fremovexattr(directory, "system.posix_acl_default");
    if (fchmod(directory, S_IRWXU) != 0)
        return error_system(error, "cannot make the build's directory private");
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
        if (mkdirat(directory, names[i], S_IRWXU) != 0)
            return error_system(error, "cannot create the build's directory");
    return true;
}

bool sandbox_tidy(int directory, struct error *error)
{
    return tree_remove(directory, SANDBOX_WORK, error) &&
           tree_remove(directory, SANDBOX_TEMPORARY, error) &&
           tree_remove(directory, TRACED_FOLDER, error);
}

static bool plan_unconfined(const struct sandbox *sandbox, struct setup *setup, int *namespaces,
                            struct error *error)
{
    AUTO_FREE char *work = path_join(sandbox->directory, SANDBOX_WORK);
    const struct driver *driver = sandbox->gpu ? &sandbox->gpu->driver : NULL;
    if (!view_plan_writable(sandbox->store_directory, driver, setup, namespaces, error))
        return false;
    setup_add(setup, SETUP_ENTER, work);
    return true;
}

static bool plan(struct init_task *task, struct setup *setup, struct error *error)
{
    const struct sandbox *sandbox = task->sandbox;
    struct method *method = &task->method;
    if (sandbox->varied)
        interception_prepare();
    if (sandbox->unconfined) {
        method->traced &= !view_is_needless(sandbox->store_directory);
        task->has_tracer = method->traced;
        return method->traced || plan_unconfined(sandbox, setup, &task->namespaces, error);
    }
    if (!method->traced) {
        task->namespaces = method_namespaces(method, sandbox->network);
        mounting_plan(task->layout, sandbox->directory, method->host_proc, setup);
    }
    task->traces_sockets = method->traced || (!sandbox->network && method->missing & CLONE_NEWNET);
    task->has_tracer = task->traces_sockets ||
                       (sandbox->varied && !method->untraceable && !interception_is_possible());
    return filter_compile(&task->filter, error);
}

static bool needs_supervisor(const struct init_task *task)
{
    return task->has_tracer || task->method.bare_proc;
}

static pid_t start_process(const struct init_task *task)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pid_t process = needs_supervisor(task) ? fork() : init_start(task);
    if (process == 0)
        supervisor_run(task);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return process;
}

static bool start(struct init_task *task, struct child *child, enum refusal *refusal,
                  struct error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_system(error, "cannot create a pipe");
    child->output = ends[0];
    AUTO_CLOSE int output = ends[1];
    if (fcntl(child->output, F_SETFL, O_NONBLOCK) != 0 ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_system(error, "cannot create a socket");
    child->channel = ends[0];
    AUTO_CLOSE int channel = ends[1];

    task->output =
        task->sandbox->input == SANDBOX_INPUT_TERMINAL ? task->sandbox->terminal : output;
    task->channel = channel;
    child->process = start_process(task);
    if (child->process > 0)
        return true;
    if (needs_supervisor(task) || !task->namespaces || errno == ENOMEM || errno == EAGAIN)
        return error_system(error, "cannot start a process");
    *refusal = REFUSED_CLONE;
    return namespace_error_refused(errno, error);
}

/* Process 1 of a namespace is not reaped until all the others are gone. */
static void stop(struct child *child)
{
    if (child->process > 0) {
        shutdown(child->channel, SHUT_WR);
        while (waitpid(child->process, NULL, 0) < 0 && errno == EINTR)
            continue;
    }
    child->process = 0;
}

static void child_release(struct child *child)
{
    stop(child);
    file_close(&child->output);
    file_close(&child->channel);
}

/* Passes on one read's worth. At the end of the output, it closes the pipe. */
static bool forward(struct child *child, struct sink *sink, bool *more, struct error *error)
{
    char chunk[READ_SIZE];
    ssize_t length = child->output < 0 ? 0 : read(child->output, chunk, sizeof chunk);
    if (length == 0)
        file_close(&child->output);
    *more = length > 0;
    return length <= 0 || sink_write(sink, chunk, length, error);
}

static int64_t deadline_after(int64_t start, uint64_t seconds)
{
    return seconds == 0 || seconds > INT32_MAX ? INT64_MAX : start + (int64_t)seconds * 1000;
}

/* Returns when init has something to say, with `ending` untouched, or when it must be stopped. */
static bool watch(const struct sandbox *sandbox, struct child *child, enum sandbox_ending *ending,
                  struct error *error)
{
    int64_t now = clock_milliseconds();
    int64_t too_long = deadline_after(now, sandbox->timeout);
    int64_t too_silent = deadline_after(now, sandbox->silence_timeout);
    bool heard = false; /* since the sink was last told of a pause */
    while (now < too_long && now < too_silent) {
        struct pollfd watched[] = {
            {child->channel, POLLIN, 0}, {sandbox->cancel, POLLIN, 0}, {child->output, POLLIN, 0}};
        int64_t patience =
            MIN(MIN(too_long, too_silent) - now, heard ? PAUSE_MILLISECONDS : INT_MAX);
        int ready = poll(watched, ARRAY_LENGTH(watched), (int)patience);
        if (ready < 0 && errno != EINTR)
            return error_system(error, "cannot wait for the builder");
        if (watched[0].revents)
            return true;
        if (watched[1].revents) {
            *ending = SANDBOX_CANCELLED;
            return true;
        }
        now = clock_milliseconds();
        if (watched[2].revents) {
            bool more;
            if (!forward(child, sandbox->output, &more, error))
                return false;
            heard = true;
            too_silent = deadline_after(now, sandbox->silence_timeout);
        } else if (ready == 0 && TAKE(heard) && !sink_write(sandbox->output, "", 0, error))
            return false;
    }
    *ending = now >= too_long ? SANDBOX_TIMED_OUT : SANDBOX_SILENT;
    return true;
}

static bool read_report(const struct child *child, struct sandbox_outcome *outcome,
                        enum refusal *refusal, struct error *error)
{
    struct init_report report;
    if (recv(child->channel, &report, sizeof report, MSG_DONTWAIT) != sizeof report)
        return error_set(error, "the process that supervises the builder was killed");
    /* A tracer above init adds what it alone knows. */
    char usual_clock = 0;
    recv(child->channel, &usual_clock, sizeof usual_clock, MSG_DONTWAIT);
    *outcome = report.outcome;
    outcome->usual_clock |= usual_clock == true;
    *refusal = report.refusal;
    errno = report.code;
    if (report.failed_step)
        setup_explain(report.failed_step, report.code, error);
    else if (report.failed_work)
        error_system(error, "cannot %s", report.failed_work);
    else if (report.refusal == REFUSED_CLONE)
        namespace_error_refused(report.code, error);
    else if (report.message[0])
        error_set(error, "%s", report.message);
    else
        return true;
    return report.hint[0] && error_hint(error, "%s", report.hint);
}

/* If it sets `refusal`, the builder has not started, and another method may do. */
static bool attempt(struct init_task task, struct sandbox_outcome *outcome, enum refusal *refusal,
                    struct error *error)
{
    const struct sandbox *sandbox = task.sandbox;
    AUTO_SETUP setup = {0};
    task.setup = &setup;
    CLEANUP(child_release) struct child child = {.output = -1, .channel = -1};
    enum sandbox_ending ending = SANDBOX_EXITED;
    if (!plan(&task, &setup, error) || !start(&task, &child, refusal, error))
        return error_context(error, "cannot set up the sandbox");
    if (!watch(sandbox, &child, &ending, error))
        return false;
    stop(&child);
    for (bool more = true; more;)
        if (!forward(&child, sandbox->output, &more, error))
            return false;
    if (!read_report(&child, outcome, refusal, error))
        return error_context(error, "cannot set up the sandbox");
    if (ending != SANDBOX_EXITED)
        outcome->ending = ending;
    outcome->kind = task.method.traced ? SANDBOX_KIND_TRACED : SANDBOX_KIND_NAMESPACES;
    outcome->unenforced = task.method.traced && !landlock_is_available();
    outcome->missing = task.method.missing;
    outcome->host_proc = task.method.host_proc;
    return true;
}

/* An attempt that was refused may have left some. */
static bool clear_mount_points(const struct sandbox *sandbox, struct error *error)
{
    AUTO_CLOSE int directory = -1;
    return file_open(AT_FDCWD, sandbox->directory, O_RDONLY | O_DIRECTORY, &directory, error) &&
           tree_remove(directory, SANDBOX_OUTPUTS, error) &&
           (mkdirat(directory, SANDBOX_OUTPUTS, S_IRWXU) == 0 ||
            error_system(error, "cannot create the build's directory"));
}

static void announce(const struct sandbox *sandbox, const struct sandbox_outcome *outcome)
{
    struct reporter *reporter = sandbox->reporter;
    if (outcome->kind == SANDBOX_KIND_TRACED && sandbox->choice == SANDBOX_EITHER)
        report(reporter, REPORT_NOTICE,
               "this host does not allow the namespaces of the usual sandbox, so builds use the "
               "traced one; 'kiln doctor' says why");
    if (outcome->unenforced)
        report(reporter, REPORT_WARNING,
               "this kernel has no Landlock, so a hostile build could get out of its sandbox; "
               "what is built here is signed only with --sign-unsandboxed");
    if (outcome->kind == SANDBOX_KIND_TRACED)
        return;
    if (outcome->missing & CLONE_NEWNET)
        report(reporter, REPORT_NOTICE,
               "network namespaces are off on this host, so a tracer gives builds their loopback");
    if (outcome->missing & CLONE_NEWCGROUP)
        report(reporter, REPORT_NOTICE,
               "this host has no cgroup namespaces, so builds can read the name of kiln's cgroup");
    if (outcome->host_proc)
        report(reporter, REPORT_WARNING,
               "mounts cover parts of /proc, so builds get the host's, and see its processes");
}

bool sandbox_run(const struct sandbox *sandbox, struct sandbox_outcome *outcome,
                 struct error *error)
{
    AUTO_SANDBOX_LAYOUT layout = {0};
    if (!sandbox->unconfined && !sandbox_layout_describe(sandbox, &layout, error))
        return error_context(error, "cannot set up the sandbox");
    struct init_task task = {
        .sandbox = sandbox, .method = method_first(sandbox->choice), .layout = &layout};
    struct clock_shift shift;
    if (sandbox->shifted && clock_shift_prepare(&shift))
        task.shift = &shift;

    /* The first refusal is the one that an administrator would best cure. */
    AUTO_ERROR first = {0};
    for (enum refusal refusal = REFUSED_NOTHING; !attempt(task, outcome, &refusal, error);) {
        if (!method_next(&task.method, sandbox->choice, TAKE(refusal)))
            return first.message && namespace_error_add_fallback(&first, error);
        if (first.message)
            error_clear(error);
        else
            error_move(&first, error);
        if (!clear_mount_points(sandbox, error))
            return false;
    }
    if (!sandbox->unconfined && method_remember(&task.method, sandbox->choice))
        announce(sandbox, outcome);
    return true;
}
