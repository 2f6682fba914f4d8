#include "src/project/completion.h"
#include "src/shell/development.h"

struct install_flags {
    struct evaluation_flags evaluation;
    bool json;
};

static void show(struct invocation *invocation, const struct installation *installation,
                 const char *description, json_t *list)
{
    const char *prefix = json_text_at(installation->state, "prefix");
    if (list) {
        json_t *findings = json_object_get(installation->state, "findings");
        json_array_append_new(list,
                              json_pack("{ss? ss? ss sI sI so}", "name", installation->name,
                                        "prefix", prefix, "description", description, "written",
                                        (json_int_t)installation->written, "removed",
                                        (json_int_t)installation->removed, "findings",
                                        findings ? json_incref(findings) : json_array()));
    } else if (!prefix) {
        report(
            invocation->reporter, REPORT_NOTICE,
            "the shell is ready for 'kiln develop'; only pkgs.mkEnvironment gives a real folder");
    } else if (installation->written || installation->removed) {
        report(invocation->reporter, REPORT_NOTICE, "linked %s (%zu files written, %zu removed)",
               prefix, installation->written, installation->removed);
    } else {
        report(invocation->reporter, REPORT_NOTICE, "%s is up to date", prefix);
    }
}

static bool run(struct invocation *invocation, struct error *error)
{
    const struct install_flags *flags = invocation->flags;
    const struct strings *names = &invocation->operands;
    AUTO_JSON *list = flags->json ? json_array() : NULL;
    for (size_t i = 0; i == 0 || i < names->count; i++) {
        const struct strings one = {names->count ? names->items + i : NULL,
                                    .count = names->count > 0};
        const struct development_request request = {&flags->evaluation, &one, .verify = true};
        AUTO_SHELL_ENVIRONMENT environment = {0};
        AUTO_INSTALLATION installation = {0};
        if (!development_obtain(invocation, request, &environment, &installation, error))
            return false;
        show(invocation, &installation, environment.path, list);
    }
    if (list)
        json_print(list);
    return true;
}

#define FIELD(name) offsetof(struct install_flags, name)

static const struct flag flags[] = {
    {"json", 0, FLAG_SWITCH, FIELD(json), .help = "print each folder and its findings as JSON"},
    {.type = FLAG_GROUP, .offset = FIELD(evaluation), .group = evaluation_flags_table},
    {0},
};

const struct command command_install = {
    .name = "install",
    .operands = "[ENVIRONMENT...]",
    .summary = "link the project's environment to .kiln/envs/default",
    .description = "Downloads what kiln.lock pins, and links it into a real folder whose programs\n"
                   "any editor, notebook or job can start. If nothing has changed since the last\n"
                   "time, it restores the files that are missing. To get a new package, use 'kiln\n"
                   "add'.",
    .examples = "kiln install\n"
                "kiln install test --json",
    .flags = flags,
    .flags_size = sizeof(struct install_flags),
    .run = run,
    .complete = project_complete_environments,
};
