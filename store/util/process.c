#include "store/util/process.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "store/util/file.h"
#include "store/util/interrupt.h"

enum { CAPTURE_LIMIT = 1 << 30 };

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

static bool spawn(const struct process *process, const int standard[3], pid_t *child,
                  struct error *error)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int number = 0; number < 3; number++)
        if (standard[number] >= 0)
            posix_spawn_file_actions_adddup2(&actions, standard[number], number);

    /* Worker threads block every signal, and a child would inherit that. */
    posix_spawnattr_t attributes;
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

    char *const *environment = process->environment ? (char *const *)process->environment : environ;
    int code = posix_spawnp(child, process->arguments[0], &actions, &attributes,
                            (char *const *)process->arguments, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    errno = code;
    return code == 0 || error_system(error, "cannot run '%s'", process->arguments[0]);
}

static bool forward_all(struct channel *output, struct channel *diagnostics, struct error *error)
{
    while (output->reader >= 0 || diagnostics->reader >= 0) {
        struct pollfd watched[] = {
            {.fd = output->reader, .events = POLLIN},
            {.fd = diagnostics->reader, .events = POLLIN},
            {.fd = interrupt_descriptor(), .events = POLLIN},
        };
        if (TEMP_FAILURE_RETRY(poll(watched, ARRAY_LENGTH(watched), -1)) < 0)
            return error_system(error, "cannot wait for a program's output");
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

    bool forwarded = forward_all(&output, &diagnostics, error);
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
