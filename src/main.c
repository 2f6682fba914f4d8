#include <signal.h>
#include <stdio.h>

#include "src/cli/arguments.h"
#include "src/cli/configuration.h"
#include "src/cli/help.h"
#include "src/cli/manual.h"
#include "store/util/interrupt.h"
#include "store/util/lock_wait.h"

static bool answer(struct invocation *invocation, const struct parsed_arguments *parsed,
                   struct error *error)
{
    switch (parsed->request) {
    case REQUEST_RUN: return invocation->command->run(invocation, error);
    case REQUEST_VERSION: puts("kiln " KILN_VERSION); break;
    case REQUEST_SETTINGS_HELP: help_print_settings(); break;
    case REQUEST_MANUAL: manual_print(); break;
    case REQUEST_HELP:
        if (invocation->command)
            help_print_command(invocation->command);
        else
            help_print_commands(parsed->family);
        break;
    }
    return true;
}

static bool run(const char *const *arguments, struct invocation *invocation, struct error *error)
{
    struct parsed_arguments parsed = {0};
    bool succeeded = configuration_load(&invocation->settings, invocation->reporter, error) &&
                     arguments_parse(arguments, invocation, &parsed, error);
    lock_wait_set_limit(invocation->settings.store.lock_timeout);
    succeeded = succeeded && answer(invocation, &parsed, error);
    free(parsed.family);
    if (fflush(stdout) != 0 && succeeded)
        return error_system(error, "cannot write to standard output");
    /* The cause of an earlier failure is no longer in errno. */
    return succeeded && (!ferror(stdout) || error_set(error, "cannot write to standard output"));
}

int main(int count, char **arguments)
{
    struct invocation invocation = {0};
    flags_initialise(all_settings, &invocation.settings);
    invocation.reporter = progress_create(&invocation.settings.progress);

    AUTO_ERROR error = {0};
    if (!run((const char *const *)arguments + (count > 0), &invocation, &error)) {
        report_error(invocation.reporter, REPORT_ERROR, &error);
        invocation.exit_status = error.exit_status ? error.exit_status : EXIT_FAILURE;
    }
    invocation_release(&invocation);
    progress_free(invocation.reporter);

    /* Dying of the signal tells a calling shell to stop its script too. */
    if (interrupt_signal()) {
        interrupt_release();
        raise(interrupt_signal());
    }
    return invocation.exit_status;
}
