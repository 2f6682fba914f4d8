#include "src/cli/invocation.h"
#include "src/resolve/flake/remembered.h"
#include "src/resolve/programs.h"
#include "src/shell/driver_folder.h"
#include "src/shell/entry.h"
#include "store/local/store.h"
#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"

struct run_flags {
    struct evaluation_flags evaluation;
    struct entry_flags entry;
};

static const struct flag run_flags_table[] = {
    {.type = FLAG_GROUP, .offset = offsetof(struct run_flags, entry), .group = entry_flags_table},
    {.type = FLAG_GROUP,
     .offset = offsetof(struct run_flags, evaluation),
     .group = evaluation_flags_table},
    {0},
};

static bool refuse_missing(struct store *store, const struct installable *installable,
                           const struct strings *outputs, struct error *error)
{
    AUTO_STRINGS programs = {0};
    VECTOR_EACH (output, outputs) {
        AUTO_FREE char *folder = path_join(*output, "bin");
        AUTO_FREE char *physical = programs_physical_path(store, folder);
        AUTO_ERROR ignored = {0};
        directory_list(AT_FDCWD, physical, &programs, &ignored);
    }
    error_set(error, "'%s' has no program 'bin/%s'", installable->label, installable->program);
    if (programs.count == 0)
        return false;
    AUTO_FREE char *names = strings_join(&programs, ", ");
    return error_hint(error, "set meta.mainProgram, or pass -c, to choose one of: %s", names);
}

static bool find_program(struct store *store, const struct installable *installable,
                         const struct strings *outputs, char **program, struct error *error)
{
    if (installable->is_app) {
        *program = text_copy(installable->program);
        return true;
    }
    VECTOR_EACH (output, outputs) {
        AUTO_FREE char *logical = text_format("%s/bin/%s", *output, installable->program);
        AUTO_FREE char *physical = programs_physical_path(store, logical);
        /* A link that holds a logical path cannot be followed from here. */
        struct stat status;
        if (lstat(physical, &status) == 0) {
            *program = TAKE(logical);
            return true;
        }
    }
    return refuse_missing(store, installable, outputs, error);
}

static bool run(struct invocation *invocation, struct error *error)
{
    const struct run_flags *flags = invocation->flags;
    const struct strings *operands = &invocation->operands;
    const struct strings first = {operands->items, operands->count > 0, 0};
    AUTO_INSTALLABLES installables = {0};
    struct store *store = NULL;
    if (!invocation_store(invocation, &store, error))
        return false;
    struct installable_request request =
        programs_request(&flags->evaluation, &first, programs_prefer_folders(invocation, store));
    request.purpose = PURPOSE_APP;
    if (!installables_find_remembered(invocation, &request, &installables, error))
        return false;
    if (installables.count == 0 || (installables.count > 1 && !installables.items[0].is_app))
        return error_set(error, "'run' needs one package, and was given %zu", installables.count);

    struct installable *package = &installables.items[0];
    const struct strings *command = &flags->entry.command;
    if (command->count) {
        package->is_app = false;
        free(package->program);
        package->program = text_copy(command->items[0]);
    }
    AUTO_STRINGS outputs = {0};
    AUTO_SHELL_ENVIRONMENT unchanged = shell_environment_empty();
    char *program = NULL;
    if (!installables_realise(invocation, &installables, &outputs, error) ||
        !programs_link(invocation, &outputs, &unchanged.on_host, error) ||
        !find_program(invocation->store, package, &outputs, &program, error))
        return false;
    AUTO_STRINGS arguments = {0};
    strings_add_owned(&arguments, program);
    for (size_t i = 1; i < operands->count; i++)
        strings_add(&arguments, operands->items[i]);
    for (size_t i = 1; i < command->count; i++)
        strings_add(&arguments, command->items[i]);
    struct entry_flags entry = flags->entry;
    entry.command = arguments;
    driver_folder_offer(invocation, NULL, &unchanged);
    return shell_enter(invocation, &entry, &unchanged, error);
}

const struct command command_run = {
    .name = "run",
    .operands = "[INSTALLABLE [-- ARGUMENT...]]",
    .summary = "build a package and run its program",
    .description =
        "Runs bin/NAME, where NAME is the package's meta.mainProgram or else its own\n"
        "name; with -c, another of its programs. The program takes kiln's place, so its\n"
        "exit status and signals are its own. It sees the host as it is, the store, and\n"
        "the host's GPU driver.",
    .examples = "kiln run -f '<kiln>' examples.cuda-saxpy\n"
                "kiln run -f '<kiln>' cmake -- --version\n"
                "kiln run -f '<kiln>' cmake -c ctest --version",
    .flags = run_flags_table,
    .flags_size = sizeof(struct run_flags),
    .run = run,
};
