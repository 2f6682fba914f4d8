#include "store/fetch/git/command.h"

#include <errno.h>
#include <unistd.h>

#include "store/util/path.h"
#include "store/util/process.h"
#include "store/util/strings.h"
#include "store/util/text.h"

enum { OUTPUT_LIMIT = 1 << 30 };

/* Git sets these for its hooks, from which kiln may be run. */
static bool names_a_repository(const char *variable)
{
    static const char *const prefixes[] = {"GIT_DIR=", "GIT_WORK_TREE=", "GIT_INDEX_FILE=",
                                           "GIT_COMMON_DIR=", "GIT_OBJECT_DIRECTORY="};
    for (size_t i = 0; i < ARRAY_LENGTH(prefixes); i++)
        if (text_starts_with(variable, prefixes[i]))
            return true;
    return false;
}

bool git_run(struct git_command command, struct buffer *output, struct error *error)
{
    AUTO_STRINGS environment = {0};
    for (char **variable = environ; *variable; variable++)
        if (!names_a_repository(*variable))
            strings_add(&environment, *variable);
    if (command.index)
        strings_add_owned(&environment, text_format("GIT_INDEX_FILE=%s", command.index));
    const char *certificates = command.network ? command.network->ssl_cert_file : NULL;
    AUTO_FREE char *trusted = NULL;
    if (certificates && *certificates && !getenv("GIT_SSL_CAINFO")) {
        if (!path_absolute(certificates, &trusted, error))
            return false;
        strings_add_owned(&environment, text_format("GIT_SSL_CAINFO=%s", trusted));
    }
    AUTO_STRINGS arguments = {0};
    strings_add_words(&arguments, SLICE("git --no-optional-locks --no-replace-objects -C"));
    strings_add(&arguments, command.repository);
    for (const char *const *argument = command.arguments; *argument; argument++)
        strings_add(&arguments, *argument);

    AUTO_BUFFER discarded = {0};
    AUTO_BUFFER complaint = {0};
    struct buffer_sink printed = buffer_sink(output ? output : &discarded, OUTPUT_LIMIT);
    struct buffer_sink complained = buffer_sink(&complaint, OUTPUT_LIMIT);
    buffer_truncate(printed.buffer, 0);
    struct process process = {
        .arguments = (const char *const *)arguments.items,
        .environment = (const char *const *)environment.items,
        .input = command.input,
        .output = command.sink ? command.sink : &printed.sink,
        .diagnostics = &complained.sink,
        .idle_limit = command.network ? command.network->stalled_download_timeout : 0,
    };
    int status = 0;
    if (!process_run(&process, &status, error)) {
        if (error->system_code == ETIMEDOUT)
            return error_hint(error, "check the network, or raise --stalled-download-timeout");
        return error->system_code == ENOENT && error_hint(error, "install git");
    }
    return status == 0 || error_set(error, "git %s failed: %.*s", command.arguments[0],
                                    SLICE_PRINT(slice_trim(buffer_slice(&complaint))));
}
