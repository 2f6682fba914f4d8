#include <errno.h>
#include <unistd.h>

#include "src/cli/invocation.h"
#include "src/output/terminal.h"
#include "src/resolve/installable.h"
#include "store/realise/log.h"

/* Passes on whole lines, without what would command the terminal. */
struct terminal_sink {
    struct sink sink;
    struct sink *inner;
    struct buffer *unfinished;
};

static bool write_printable(struct sink *sink, const void *data, size_t length, struct error *error)
{
    struct terminal_sink *terminal = CONTAINER_OF(sink, struct terminal_sink, sink);
    const char *last = memrchr(data, '\n', length);
    size_t whole = last ? (size_t)(last + 1 - (const char *)data) : length;
    AUTO_BUFFER printable = {0};
    buffer_append(terminal->unfinished, data, whole);
    terminal_append_printable(&printable, buffer_slice(terminal->unfinished), SIZE_MAX);
    buffer_truncate(terminal->unfinished, 0);
    buffer_append(terminal->unfinished, (const char *)data + whole, length - whole);
    return sink_write(terminal->inner, printable.data, printable.length, error);
}

static bool run(struct invocation *invocation, struct error *error)
{
    AUTO_INSTALLABLES installables = {0};
    AUTO_STRINGS derivations = {0};
    struct store *store;
    if (!installables_resolve(invocation, invocation->flags, &invocation->operands, &installables,
                              error) ||
        !installables_paths(invocation, &installables, true, &derivations, error) ||
        !invocation_store(invocation, &store, error))
        return false;
    struct file_sink output = file_sink(STDOUT_FILENO, "standard output");
    AUTO_BUFFER unfinished = {0};
    struct terminal_sink terminal = {{write_printable}, &output.sink, &unfinished};
    struct sink *sink = isatty(STDOUT_FILENO) ? &terminal.sink : &output.sink;
    VECTOR_EACH (derivation, &derivations) {
        if (build_log_read(store, *derivation, sink, error) && sink_write(sink, "", 0, error))
            continue;
        if (error->system_code != ENOENT)
            return false;
        error_set(error, "there is no log of '%s'", *derivation);
        return error_hint(error, "logs are kept for builders that ran in this store; 'kiln build "
                                 "--rebuild' runs one again");
    }
    return true;
}

const struct command command_log = {
    .name = "log",
    .operands = "[INSTALLABLE...]",
    .summary = "print the log of a build",
    .description =
        "Prints what the builder wrote the last time that it ran in this store, whether\n"
        "it succeeded, failed or is still running.",
    .examples = "kiln log -f '<kiln>' examples.hello\n"
                "kiln log ./result",
    .flags = evaluation_flags_table,
    .flags_size = sizeof(struct evaluation_flags),
    .run = run,
};
