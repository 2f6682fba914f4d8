#include "src/cli/invocation.h"
#include "src/project/one_off.h"
#include "src/resolve/programs.h"
#include "src/shell/driver_folder.h"
#include "src/shell/entry.h"
#include "store/util/file.h"
#include "store/util/path.h"

struct shell_flags {
    struct evaluation_flags evaluation;
    struct entry_flags entry;
    struct one_off_flags one_off;
};

static bool obtain_one_off(struct invocation *invocation, struct strings *homes, bool *on_host,
                           struct error *error)
{
    const struct shell_flags *flags = invocation->flags;
    AUTO_FREE char *file = NULL;
    if (flags->evaluation.file || flags->evaluation.expression)
        return error_set(error, "a registry's packages cannot go with --file or --expr");
    if (!one_off_lock(invocation, &flags->one_off, &file, error))
        return false;
    const struct evaluation_flags subject = {.file = file};
    const struct strings none = {0};
    const struct installable_request request =
        programs_request(&subject, &none, programs_can_use_folders());
    return programs_obtain(invocation, &request, homes, on_host, error);
}

/* The project comes first, so that its cached evaluation costs nothing more. */
static bool obtain(struct invocation *invocation, struct strings *homes, bool *on_host,
                   struct error *error)
{
    const struct shell_flags *flags = invocation->flags;
    if (one_off_is_chosen(&flags->one_off))
        return obtain_one_off(invocation, homes, on_host, error);
    const struct installable_request request =
        programs_request(&flags->evaluation, &invocation->operands,
                         programs_prefer_folders(invocation, invocation->store));
    if (programs_obtain(invocation, &request, homes, on_host, error))
        return true;
    if (!one_off_fits(invocation, &flags->evaluation))
        return false;
    error_clear(error);
    return obtain_one_off(invocation, homes, on_host, error);
}

static bool run(struct invocation *invocation, struct error *error)
{
    const struct shell_flags *flags = invocation->flags;
    struct store *store = NULL;
    if (!invocation_store(invocation, &store, error))
        return false;
    AUTO_STRINGS homes = {0};
    AUTO_SHELL_ENVIRONMENT environment = shell_environment_empty();
    if (!obtain(invocation, &homes, &environment.on_host, error))
        return false;
    VECTOR_EACH (home, &homes) {
        AUTO_FREE char *programs = path_join(*home, "bin");
        AUTO_FREE char *physical = programs_physical_path(invocation->store, programs);
        if (file_exists(AT_FDCWD, physical))
            shell_environment_extend(&environment, "PATH", programs);
    }
    driver_folder_offer(invocation, NULL, &environment);
    return shell_enter(invocation, &flags->entry, &environment, error);
}

#define FIELD(name) offsetof(struct shell_flags, name)

static const struct flag flags[] = {
    {.type = FLAG_GROUP, .offset = FIELD(entry), .group = entry_flags_table},
    {.type = FLAG_GROUP, .offset = FIELD(evaluation), .group = evaluation_flags_table},
    {.type = FLAG_GROUP, .offset = FIELD(one_off), .group = one_off_flags_table},
    {0},
};

const struct command command_shell = {
    .name = "shell",
    .operands = "[INSTALLABLE... | PACKAGE[CONSTRAINT]...]",
    .summary = "open a shell that has the programs of some packages",
    .description =
        "Builds the packages, puts their bin/ first on PATH, and starts your own shell.\n"
        "Names that are no attributes of a project are conda-forge's packages. They are\n"
        "locked the first time, and again with --refresh.\n"
        "To compile against packages, use 'kiln develop'.",
    .examples = "kiln shell jq 'ripgrep>=14'\n"
                "kiln shell --pypi ruff -c ruff check\n"
                "kiln shell -f '<kiln>' cmake ninja\n"
                "kiln shell -f '<kiln>' cuda.cuobjdump -c cuobjdump --list-elf ./saxpy",
    .flags = flags,
    .flags_size = sizeof(struct shell_flags),
    .run = run,
};
