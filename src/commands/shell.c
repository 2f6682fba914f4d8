#include "src/resolve/evaluation_cache.h"
#include "src/shell/entry.h"
#include "store/util/file.h"
#include "store/util/path.h"

struct shell_flags {
    struct evaluation_flags evaluation;
    struct entry_flags entry;
};

static bool produce(struct invocation *invocation, const struct installable_request *request,
                    struct strings *paths, struct error *error)
{
    AUTO_INSTALLABLES found = {0};
    return installables_find(invocation, request, &found, error) &&
           installables_realise(invocation, &found, paths, error);
}

static bool run(struct invocation *invocation, struct error *error)
{
    const struct shell_flags *flags = invocation->flags;
    struct installable_request request = {&flags->evaluation, &invocation->operands,
                                          .preferred = "prefix"};
    AUTO_STRINGS paths = {0};
    if (!evaluation_cached(invocation, &request, produce, &paths, error))
        return false;
    AUTO_SHELL_ENVIRONMENT environment = shell_environment_empty();
    VECTOR_EACH (path, &paths) {
        AUTO_FREE char *programs = path_join(*path, "bin");
        AUTO_FREE char *physical = store_physical_path(invocation->store, programs);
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
