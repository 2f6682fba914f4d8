#include "src/shell/development.h"

#include "src/resolve/evaluation_cache.h"
#include "src/shell/nix_stdenv.h"
#include "src/shell/project_roots.h"
#include "store/format/store_path.h"
#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"

static bool produce(struct invocation *invocation, const struct installable_request *request,
                    struct strings *paths, struct error *error)
{
    AUTO_INSTALLABLES found = {0};
    if (!installables_find(invocation, request, &found, error))
        return false;
    if (found.count != 1) {
        error_set(error, "a shell is made from one derivation, and there are %zu", found.count);
        return found.count == 0 ? error_hint(error, "define 'shell = pkgs.mkShell { ... };'")
                                : error_hint(error, "choose one, as in 'kiln %s %s'",
                                             invocation->command->name, found.items[0].label);
    }
    struct derived_path *target = &found.items[0].target;
    if (found.items[0].is_preferred) {
        strings_free(&target->outputs);
        strings_add(&target->outputs, "out");
    } else if (store_path_is_derivation(target->path)) {
        char *path = NULL;
        if (!shell_describe_nix_stdenv(invocation, target->path, &path, error))
            return false;
        strings_add_owned(paths, path);
        return true;
    }
    return installables_realise(invocation, &found, paths, error);
}

/* A store that cannot keep the root can still open the shell. */
static void keep_for_project(struct invocation *invocation, const struct evaluation_flags *flags,
                             const char *path)
{
    const char *attribute = invocation->operands.count ? invocation->operands.items[0] : "shell";
    AUTO_ERROR error = {0};
    AUTO_FREE char *file = NULL;
    if (installable_is_store_path(attribute))
        return;
    if (!evaluation_find_project(flags, &file, &error) ||
        (!file && flags->file && file_exists(AT_FDCWD, flags->file) &&
         !path_absolute(flags->file, &file, &error)) ||
        (file && !project_root_set(invocation->store, file, attribute, path, &error)))
        report_error(invocation->reporter, REPORT_WARNING, &error);
}

bool development_obtain(struct invocation *invocation, const struct evaluation_flags *flags,
                        bool with_source, struct shell_environment *environment,
                        struct error *error)
{
    if (invocation->operands.count > 1) {
        error_set(error, "'kiln %s' takes one installable", invocation->command->name);
        return error_hint(error, "a command to run goes after -c");
    }
    struct installable_request request = {flags, &invocation->operands, .first_choice = "shell",
                                          .preferred = with_source ? "devEnvironmentWithSource"
                                                                   : "devEnvironment"};
    AUTO_STRINGS paths = {0};
    if (!evaluation_cached(invocation, &request, produce, &paths, error) ||
        !shell_environment_load(invocation->store, paths.items[0], environment, error))
        return false;
    keep_for_project(invocation, flags, environment->path);
    shell_environment_set(environment, "KILN_ENVIRONMENT", environment->path);
    return true;
}
