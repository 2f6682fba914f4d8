#include "src/project/completion.h"
#include "src/shell/development.h"
#include "src/shell/entry.h"

struct develop_flags {
    struct evaluation_flags evaluation;
    struct entry_flags entry;
    struct strings phases;
    bool with_source;
    bool hermetic;
};

static bool run(struct invocation *invocation, struct error *error)
{
    const struct develop_flags *flags = invocation->flags;
    bool with_source = flags->with_source || strings_contain(&flags->phases, "unpack") ||
                       strings_contain(&flags->phases, "patch");
    AUTO_SHELL_ENVIRONMENT environment = {0};
    AUTO_INSTALLATION installation = {0};
    const struct development_request request = {&flags->evaluation, &invocation->operands,
                                                with_source, .hermetic = flags->hermetic};
    if (!development_obtain(invocation, request, &environment, &installation, error))
        return false;
    if (flags->phases.count > 0)
        return shell_run_phases(invocation, &flags->entry, &environment, &flags->phases, error);
    return shell_enter(invocation, &flags->entry, &environment, error);
}

#define FIELD(name) offsetof(struct develop_flags, name)

static const struct flag flags[] = {
    {.type = FLAG_GROUP, .offset = FIELD(entry), .group = entry_flags_table},
    {"hermetic", 0, FLAG_SWITCH, FIELD(hermetic),
     .help = "run on the pinned C library, as builds do, and not in the real folder"},
    {"phase", 0, FLAG_REPEATED, FIELD(phases), "NAME",
     .help = "run this phase of the package here, such as configure or build"},
    {"with-source", 0, FLAG_SWITCH, FIELD(with_source),
     .help = "provide the package's src and patches, as --phase unpack does"},
    {.type = FLAG_GROUP, .offset = FIELD(evaluation), .group = evaluation_flags_table},
    {0},
};

const struct command command_develop = {
    .name = "develop",
    .operands = "[INSTALLABLE]",
    .summary = "open the project's shell, or a package's build environment",
    .description =
        "Starts your own shell with the tools and variables of INSTALLABLE, which by\n"
        "default is the attribute 'shell', or else 'default', of the nearest kiln.nix.\n"
        "It does 'kiln install' first if need be. Your home, the host's programs and its\n"
        "GPU driver stay within reach.",
    .examples = "kiln develop\n"
                "kiln develop -c cmake --build build\n"
                "kiln develop -f '<kiln>' examples.hello --phase unpack --phase build",
    .flags = flags,
    .flags_size = sizeof(struct develop_flags),
    .run = run,
    .complete = project_complete_environments,
};
