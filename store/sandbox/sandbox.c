#include "store/sandbox/sandbox.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "store/gpu/exposure.h"
#include "store/namespace/namespace_errors.h"
#include "store/sandbox/filter.h"
#include "store/sandbox/init.h"
#include "store/sandbox/layout.h"
#include "store/sandbox/vary/clock.h"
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
           tree_remove(directory, SANDBOX_TEMPORARY, error);
}

static bool plan_confined(const struct sandbox *sandbox, struct setup *setup, int *namespaces,
                          struct error *error)
{
    *namespaces = CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWUTS | CLONE_NEWIPC |
                  CLONE_NEWCGROUP | (sandbox->network ? 0 : CLONE_NEWNET);
    return layout_plan(sandbox, setup, error);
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

/* Unless ThreadSanitizer is told of a raw fork, the child inherits its locks as they stand. */
#ifdef __SANITIZE_THREAD__
void __sanitizer_syscall_pre_impl_fork(void);
void __sanitizer_syscall_post_impl_fork(long process);
#else
#define __sanitizer_syscall_pre_impl_fork()
#define __sanitizer_syscall_post_impl_fork(process)
#endif

/* The raw call, since only it can fork into a PID namespace from one thread of many. */
static pid_t clone_init(int namespaces, const struct init_task *task)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    __sanitizer_syscall_pre_impl_fork();
    pid_t process = (pid_t)syscall(SYS_clone, namespaces | SIGCHLD, NULL, NULL, NULL, NULL);
    __sanitizer_syscall_post_impl_fork(process);
    if (process == 0)
        init_run(task);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return process;
}

static bool start(struct init_task *task, int namespaces, struct child *child, struct error *error)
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

    task->output = output;
    task->channel = channel;
    child->process = clone_init(namespaces, task);
    if (child->process > 0)
        return true;
    return namespaces ? namespace_error_refused(errno, error)
                      : error_system(error, "cannot start a process");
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

static bool read_report(const struct child *child, const struct setup *setup,
                        struct sandbox_outcome *outcome, struct error *error)
{
    struct init_report report;
    if (recv(child->channel, &report, sizeof report, MSG_DONTWAIT) != sizeof report)
        return error_set(error, "the process that supervises the builder was killed");
    *outcome = report.outcome;
    if (report.failed_step < setup->count)
        setup_explain(&setup->items[report.failed_step], report.code, error);
    else if (report.failed_work) {
        errno = report.code;
        error_system(error, "cannot %s", report.failed_work);
    } else
        return true;
    return error_context(error, "cannot set up the sandbox");
}

bool sandbox_run(const struct sandbox *sandbox, struct sandbox_outcome *outcome,
                 struct error *error)
{
    AUTO_SETUP setup = {0};
    struct init_task task = {.sandbox = sandbox, .setup = &setup};
    struct clock_shift shift;
    if (sandbox->shifted && clock_shift_prepare(&shift))
        task.shift = &shift;
    int namespaces = 0;
    bool planned = sandbox->unconfined ? plan_unconfined(sandbox, &setup, &namespaces, error)
                                       : plan_confined(sandbox, &setup, &namespaces, error) &&
                                             filter_compile(&task.filter, error);
    CLEANUP(child_release) struct child child = {.output = -1, .channel = -1};
    if (!planned || !start(&task, namespaces, &child, error))
        return error_context(error, "cannot set up the sandbox");

    enum sandbox_ending ending = SANDBOX_EXITED;
    if (!watch(sandbox, &child, &ending, error))
        return false;
    stop(&child);
    for (bool more = true; more;)
        if (!forward(&child, sandbox->output, &more, error))
            return false;
    if (!read_report(&child, &setup, outcome, error))
        return false;
    if (ending != SANDBOX_EXITED)
        outcome->ending = ending;
    return true;
}
