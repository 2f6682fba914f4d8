#include "store/util/process.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "store/util/clock.h"
#include "store/util/file.h"
#include "store/util/interrupt.h"

enum { CAPTURE_LIMIT = 1 << 30, WATCH_INTERVAL_MS = 1000 };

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

static bool forward_all(struct process_watch *watch, pid_t child, struct channel *output,
                        struct channel *diagnostics, struct error *error)
{
    int64_t checked_at = clock_milliseconds();
    while (output->reader >= 0 || diagnostics->reader >= 0) {
        struct pollfd watched[] = {
            {.fd = output->reader, .events = POLLIN},
            {.fd = diagnostics->reader, .events = POLLIN},
            {.fd = interrupt_descriptor(), .events = POLLIN},
        };
        int wait = watch ? WATCH_INTERVAL_MS : -1;
        if (TEMP_FAILURE_RETRY(poll(watched, ARRAY_LENGTH(watched), wait)) < 0)
            return error_system(error, "cannot wait for a program's output");
        if (watch && clock_milliseconds() - checked_at >= WATCH_INTERVAL_MS) {
            checked_at = clock_milliseconds();
            if (!watch->check(watch, child, error))
                return false;
        }
        if (!interrupt_check(error) || (watched[0].revents && !channel_forward(output, error)) ||
            (watched[1].revents && !channel_forward(diagnostics, error)))
            return false;
    }
    return true;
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

    bool forwarded = forward_all(process->watch, child, &output, &diagnostics, error);
    if (!forwarded)
        kill(child, SIGKILL);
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
