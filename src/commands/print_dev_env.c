#include <stdio.h>

#include "src/shell/development.h"
#include "src/shell/launchers.h"

struct print_flags {
    struct evaluation_flags evaluation;
    bool json;
};

/* The format is Nix's, with search paths as they would be if they had no old value. */
static void print_json(const struct shell_environment *environment, const char *launchers)
{
    AUTO_JSON *variables = json_object();
    const char *name;
    json_t *content;
    json_object_foreach (json_object_get(environment->description, "variables"), name, content)
        json_object_set_new(variables, name,
                            json_pack("{ss sO}", "type", "exported", "value", content));
    json_object_foreach (json_object_get(environment->description, "prepend"), name, content) {
        AUTO_STRINGS directories = {0};
        json_to_strings(content, &directories);
        AUTO_FREE char *joined = strings_join(&directories, ":");
        json_object_set_new(variables, name,
                            json_pack("{ss ss}", "type", "exported", "value", joined));
    }
    json_object_set_new(variables, "shellHook",
                        json_pack("{ss sO}", "type", "var", "value",
                                  json_object_get(environment->description, "hook")));
    /* The programs of a real folder start as they are. */
    const char *programs = json_string_value(json_array_get(
        json_object_get(json_object_get(environment->description, "prepend"), "PATH"), 0));
    AUTO_JSON *document = json_pack("{sO s{} so*}", "variables", variables, "bashFunctions",
                                    "launchers", json_string(launchers ?: programs));
    json_print(document);
}

static bool run(struct invocation *invocation, struct error *error)
{
    const struct print_flags *flags = invocation->flags;
    AUTO_SHELL_ENVIRONMENT environment = {0};
    AUTO_FREE char *launchers = NULL;
    AUTO_INSTALLATION installation = {0};
    const struct development_request request = {&flags->evaluation,
                                                .operands = &invocation->operands};
    if (!development_obtain(invocation, request, &environment, &installation, error) ||
        (!environment.on_host &&
         !launchers_provide(invocation->store, &environment, &launchers, error)))
        return false;
    if (flags->json) {
        print_json(&environment, launchers);
        return true;
    }
    if (launchers)
        launchers_use(&environment, launchers);
    AUTO_BUFFER script = {0};
    shell_environment_print_clearing(&environment, &script);
    shell_environment_print(&environment, &script);
    shell_environment_print_hook(&environment, &script);
    fputs(buffer_text(&script), stdout);
    return true;
}

#define FIELD(name) offsetof(struct print_flags, name)

static const struct flag flags[] = {
    {"json", 0, FLAG_SWITCH, FIELD(json), .help = "print JSON"},
    {.type = FLAG_GROUP, .offset = FIELD(evaluation), .group = evaluation_flags_table},
    {0},
};

const struct command command_print_dev_env = {
    .name = "print-dev-env",
    .operands = "[INSTALLABLE]",
    .summary = "print the commands that give this shell the project's environment",
    .description =
        "Prints what 'kiln develop' would set, for bash, zsh or direnv to evaluate. With\n"
        "mkShell, whose tools need the store at /nix/store, PATH also gets a launcher for\n"
        "each tool.",
    .examples = "kiln print-dev-env > environment.sh\n"
                "kiln print-dev-env --json",
    .flags = flags,
    .flags_size = sizeof(struct print_flags),
    .run = run,
};
