#include "store/util/process.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "store/util/clock.h"
#include "store/util/file.h"
#include "store/util/interrupt.h"
#include "store/util/process_tree.h"

enum { CAPTURE_LIMIT = 1 << 30, WATCH_INTERVAL_MS = 1000, FIRST_PAUSE_NS = 40 * 1000 };

/* Carries one of the child's output descriptors to a sink. */
struct channel {
    struct sink *sink;
    int reader;
    int writer;
};

static void channel_close(struct channel *channel)
{
    file_close(&channel->reader);
    file_close(&channel->writer);
}

static bool channel_open(struct channel *channel, struct error *error)
{
    int ends[2] = {-1, -1};
    if (channel->sink && pipe2(ends, O_CLOEXEC) != 0)
        return error_system(error, "cannot create a pipe");
    channel->reader = ends[0];
    channel->writer = ends[1];
    return true;
}

static bool channel_forward(struct channel *channel, struct error *error)
{
    char chunk[16 * 1024];
    size_t length = 0;
    struct file_source pipe = file_source(channel->reader, "a program's output");
    if (!source_read(&pipe.source, chunk, sizeof chunk, &length, error))
        return false;
    if (length == 0)
        file_close(&channel->reader);
    return sink_write(channel->sink, chunk, length, error);
}

/* A file rather than a pipe, so that feeding it cannot block. */
static bool open_input(struct slice input, int *descriptor, struct error *error)
{
    *descriptor = memfd_create("input", MFD_CLOEXEC);
    if (*descriptor < 0 ||
        (input.length && pwrite(*descriptor, input.data, input.length, 0) != (ssize_t)input.length))
        return error_system(error, "cannot prepare a program's input");
    return true;
}

/* Runs in the child, and returns only on failure. posix_spawn cannot tie a child to its parent. */
static void become(const struct process *process, const int standard[3], pid_t parent)
{
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
        return;
    for (int number = 0; number < 3; number++) {
        if (standard[number] >= 0 &&
            (dup2(standard[number], number) < 0 || fcntl(number, F_SETFD, 0) != 0))
            return;
    }
    /* Worker threads block every signal, and a child would inherit that. */
    sigset_t signals;
    sigemptyset(&signals);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    execvpe(process->arguments[0], (char *const *)process->arguments,
            process->environment ? (char *const *)process->environment : environ);
}

static bool spawn(const struct process *process, const int standard[3], pid_t *child,
                  struct error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_system(error, "cannot create a pipe");
    AUTO_CLOSE int reader = ends[0], writer = ends[1];
    pid_t parent = getpid();
    *child = fork();
    if (*child == 0) {
        become(process, standard, parent);
        int failure = errno;
        _exit(write(writer, &failure, sizeof failure) < 0 ? 126 : 127);
    }
    int code = *child < 0 ? errno : 0;
    file_close(&writer);
    if (*child > 0 && TEMP_FAILURE_RETRY(read(reader, &code, sizeof code)) > 0)
        waitpid(*child, NULL, 0);
    errno = code;
    return code == 0 || error_system(error, "cannot run '%s'", process->arguments[0]);
}

/* What is known of a running program, in clock_milliseconds. */
struct vigil {
    pid_t child;
    int64_t checked_at;
    int64_t active_at;
    uint64_t traffic;
};

static bool look_in(const struct process *process, struct vigil *vigil, struct error *error)
{
    int64_t now = clock_milliseconds();
    if (now - vigil->checked_at < WATCH_INTERVAL_MS)
        return true;
    vigil->checked_at = now;
    uint64_t before = vigil->traffic;
    if (!process->idle_limit || !process_tree_traffic(vigil->child, &vigil->traffic) ||
        vigil->traffic != before) {
        vigil->active_at = now;
    } else if ((uint64_t)(now - vigil->active_at) / 1000 >= process->idle_limit) {
        error_set(error, "%s has made no progress for %" PRIu64 " s", process->arguments[0],
                  process->idle_limit);
        error->system_code = ETIMEDOUT;
        return false;
    }
    return !process->watch || process->watch->check(process->watch, vigil->child, error);
}

static bool has_ended(pid_t child)
{
    siginfo_t ending = {0};
    return waitid(P_PID, (id_t)child, &ending, WEXITED | WNOHANG | WNOWAIT) != 0 || ending.si_pid;
}

/* Until the program has ended and its pipes are empty. They need not be closed: it may have left a
 * daemon behind, as ssh does. */
static bool attend(const struct process *process, pid_t child, struct channel *output,
                   struct channel *diagnostics, struct error *error)
{
    struct vigil vigil = {child, clock_milliseconds(), clock_milliseconds(), 0};
    const long longest = INTERRUPT_POLL_MS * 1000000L;
    for (long pause = FIRST_PAUSE_NS;;) {
        struct pollfd watched[] = {
            {.fd = output->reader, .events = POLLIN},
            {.fd = diagnostics->reader, .events = POLLIN},
            {.fd = interrupt_descriptor(), .events = POLLIN},
        };
        /* Its end comes a moment after that of its output. */
        bool is_mute = output->reader < 0 && diagnostics->reader < 0, ended = has_ended(child);
        if (is_mute)
            pause = MIN(pause + pause / 4, longest);
        struct timespec wait = {.tv_nsec = ended ? 0 : is_mute ? pause : longest};
        if (TEMP_FAILURE_RETRY(ppoll(watched, ARRAY_LENGTH(watched), &wait, NULL)) < 0)
            return error_system(error, "cannot wait for a program's output");
        if (!interrupt_check(error) || (watched[0].revents && !channel_forward(output, error)) ||
            (watched[1].revents && !channel_forward(diagnostics, error)))
            return false;
        if (ended && !watched[0].revents && !watched[1].revents)
            return true;
        if (!ended && !look_in(process, &vigil, error))
            return false;
    }
}

bool process_run(const struct process *process, int *status, struct error *error)
{
    AUTO_CLOSE int input = -1;
    CLEANUP(channel_close) struct channel output = {process->output, -1, -1};
    CLEANUP(channel_close) struct channel diagnostics = {process->diagnostics, -1, -1};
    pid_t child = 0;
    if (!open_input(process->input, &input, error) || !channel_open(&output, error) ||
        !channel_open(&diagnostics, error) ||
        !spawn(process, (int[]){input, output.writer, diagnostics.writer}, &child, error))
        return false;
    file_close(&output.writer);
    file_close(&diagnostics.writer);

    bool forwarded = attend(process, child, &output, &diagnostics, error);
    if (!forwarded)
        process_tree_signal(child, SIGKILL);
    int outcome = 0;
    if (TEMP_FAILURE_RETRY(waitpid(child, &outcome, 0)) < 0)
        return error_system(error, "cannot wait for '%s'", process->arguments[0]);
    *status = WIFEXITED(outcome) ? WEXITSTATUS(outcome) : 128 + WTERMSIG(outcome);
    return forwarded;
}

bool process_capture(struct process process, struct buffer *output, struct error *error)
{
    AUTO_BUFFER stderr_text = {0};
    struct buffer_sink output_sink = buffer_sink(output, CAPTURE_LIMIT);
    struct buffer_sink stderr_text_sink = buffer_sink(&stderr_text, CAPTURE_LIMIT);
    process.output = &output_sink.sink;
    process.diagnostics = &stderr_text_sink.sink;
    int status = 0;
    if (!process_run(&process, &status, error))
        return false;
    struct slice said = slice_trim(buffer_slice(&stderr_text));
    return status == 0 || error_set(error, "'%s' failed with status %d%s%.*s", process.arguments[0],
                                    status, said.length ? ":\n" : "", SLICE_PRINT(said));
}
