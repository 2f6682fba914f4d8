#include <errno.h>
#include <unistd.h>

#include "src/cli/invocation.h"
#include "src/resolve/installable.h"
#include "store/realise/log.h"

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
    VECTOR_EACH (derivation, &derivations) {
        if (build_log_read(store, *derivation, &output.sink, error))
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
