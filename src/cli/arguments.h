/* From the command line to an invocation. Settings may stand before or after the command's name,
 * and flags and operands may be mixed, up to a `--`. */
#pragma once

#include "src/cli/command.h"

enum request { REQUEST_RUN, REQUEST_HELP, REQUEST_SETTINGS_HELP, REQUEST_MANUAL, REQUEST_VERSION };

struct parsed_arguments {
    enum request request;
    char *family; /* "store" in `kiln store`, which names no command yet; else NULL */
};

/* `arguments` ends in NULL and lacks the program's name. Fills in the invocation's command, flags
 * and operands, and changes its settings. The command is set whenever the request is to run. */
bool arguments_parse(const char *const *arguments, struct invocation *invocation,
                     struct parsed_arguments *parsed, struct error *error);

/* Whether the command is `kiln FAMILY something`. */
bool command_is_in_family(const struct command *command, const char *family);
