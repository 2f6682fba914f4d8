#include "src/cli/invocation.h"
#include "src/resolve/programs.h"
#include "src/shell/entry.h"
#include "store/util/file.h"
#include "store/util/path.h"

struct shell_flags {
    struct evaluation_flags evaluation;
    struct entry_flags entry;
};

static bool run(struct invocation *invocation, struct error *error)
{
    const struct shell_flags *flags = invocation->flags;
    struct store *store = NULL;
    if (!invocation_store(invocation, &store, error))
        return false;
    const struct installable_request request = programs_request(
        &flags->evaluation, &invocation->operands, programs_prefer_folders(invocation, store));
    AUTO_STRINGS homes = {0};
    AUTO_SHELL_ENVIRONMENT environment = shell_environment_empty();
    if (!programs_obtain(invocation, &request, &homes, &environment.on_host, error))
        return false;
    VECTOR_EACH (home, &homes) {
        AUTO_FREE char *programs = path_join(*home, "bin");
        AUTO_FREE char *physical = programs_physical_path(invocation->store, programs);
        if (file_exists(AT_FDCWD, physical))
            shell_environment_extend(&environment, "PATH", programs);
    }
    return shell_enter(invocation, &flags->entry, &environment, error);
}

#define FIELD(name) offsetof(struct shell_flags, name)

static const struct flag flags[] = {
    {.type = FLAG_GROUP, .offset = FIELD(entry), .group = entry_flags_table},
    {.type = FLAG_GROUP, .offset = FIELD(evaluation), .group = evaluation_flags_table},
    {0},
};

const struct command command_shell = {
    .name = "shell",
    .operands = "[INSTALLABLE...]",
    .summary = "open a shell that has the programs of some packages",
    .description =
        "Builds the packages, puts their bin/ first on PATH, and starts your own shell.\n"
        "To compile against packages, use 'kiln develop'.",
    .examples = "kiln shell -f '<kiln>' cmake ninja\n"
                "kiln shell -f '<kiln>' cuda.cuobjdump -c cuobjdump --list-elf ./saxpy",
    .flags = flags,
    .flags_size = sizeof(struct shell_flags),
    .run = run,
};
