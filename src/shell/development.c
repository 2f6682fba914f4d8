#include "src/shell/development.h"

#include "src/cli/invocation.h"
#include "src/resolve/evaluation_cache.h"
#include "src/shell/driver_choice.h"
#include "src/shell/driver_folder.h"
#include "src/shell/editables.h"
#include "src/shell/nix_stdenv.h"
#include "src/shell/project_roots.h"
#include "store/format/store_path.h"
#include "store/link/host_glibc.h"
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
        return found.count == 0 ? error_hint(error, "define 'shell = pkgs.mkEnvironment { ... };'")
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

static bool is_kept(struct store *store, const struct installation *installation,
                    const char *attribute, const char *path)
{
    return installation->file && project_root_holds(store, installation->file, attribute, path);
}

/* A store that cannot keep the root can still open the shell. */
static void keep(struct invocation *invocation, const struct installation *installation,
                 const char *attribute, const char *path)
{
    AUTO_ERROR error = {0};
    if (installation->file &&
        !project_root_set(invocation->store, installation->file, attribute, path, &error))
        report_error(invocation->reporter, REPORT_WARNING, &error);
}

/* Clears `fits` if the host's C library cannot run the environment. */
static bool check_host(struct invocation *invocation, const char *path, bool *fits,
                       struct error *error)
{
    AUTO_JSON *description = NULL;
    if (!environment_read(invocation->store, path, &description, error))
        return false;
    const char *version = json_text_at(description, "glibc") ?: "";
    *fits = host_glibc_offers(version);
    if (!*fits)
        report(invocation->reporter, REPORT_NOTICE,
               "this host has no glibc %s or later, so the environment runs on the pinned one, as "
               "with --hermetic",
               version);
    return true;
}

/* One environment has one root, by whichever name it is asked for. */
static char *root_name(const char *attribute, bool hermetic)
{
    struct slice name = slice_of(installable_without_flake(attribute ?: ""));
    slice_skip_prefix(&name, ENVIRONMENTS_ATTRIBUTE ".");
    return text_format("%s%s", name.length ? name.data : "shell", hermetic ? " hermetic" : "");
}

bool development_obtain(struct invocation *invocation, struct development_request request,
                        struct shell_environment *environment, struct installation *installation,
                        struct error *error)
{
    if (request.operands->count > 1) {
        error_set(error, "'kiln %s' takes one installable", invocation->command->name);
        return error_hint(error, "a command to run goes after -c");
    }
    const char *attribute = request.operands->count ? request.operands->items[0] : NULL;
    struct store *store = NULL;
    AUTO_FREE char *by_driver = NULL;
    if (!invocation_store(invocation, &store, error) ||
        !installation_locate(invocation, request.flags, attribute, installation, error) ||
        (!attribute && installation->file &&
         !driver_choose_environment(invocation, installation->file, &by_driver, error)))
        return false;
    /* The driver's choice takes the default one's folder, so that an editor needs only one path. */
    AUTO_STRINGS chosen = {0};
    if (by_driver)
        strings_add_owned(&chosen, text_format(ENVIRONMENTS_ATTRIBUTE ".\"%s\"", by_driver));
    const char *usual = request.with_source ? "devEnvironmentWithSource" : "devEnvironment";
    const char *preferred = request.hermetic ? "hermeticEnvironment"
                            : invocation->settings.environment.editable
                                ? usual
                                : "devEnvironmentWithoutEditables";
    const struct installable_request wanted = {
        request.flags,           by_driver ? &chosen : request.operands,
        .first_choice = "shell", .preferred = preferred,
        .second_best = usual,    .fallback_set = ENVIRONMENTS_ATTRIBUTE,
        .purpose = PURPOSE_SHELL};
    AUTO_FREE char *root = root_name(attribute, request.hermetic);

    AUTO_STRINGS paths = {0};
    bool known = !request.verify && evaluation_recall(invocation, &wanted, &paths);
    bool ready = known && is_kept(store, installation, root, paths.items[0]) &&
                 installation_is_current(store, installation, paths.items[0]);
    if (!ready) {
        json_decref(TAKE(installation->state));
        if (!(known ? evaluation_renew : evaluation_cached)(invocation, &wanted, produce, &paths,
                                                            error))
            return false;
    }
    const char *path = paths.items[0];
    if (!ready && environment_is_description(store, path)) {
        bool fits = false;
        if (!check_host(invocation, path, &fits, error))
            return false;
        if (!fits && !request.hermetic) {
            request.hermetic = true;
            installation_free(installation);
            return development_obtain(invocation, request, environment, installation, error);
        }
        if (!installation_link(invocation, installation, path, request.verify, error))
            return false;
    }
    if (installation->state ? !shell_environment_of_folder(installation->state, environment, error)
                            : !shell_environment_load(store, path, environment, error))
        return false;
    if (!ready)
        keep(invocation, installation, root, path);
    shell_environment_set(environment, "KILN_ENVIRONMENT", path);
    driver_folder_offer(invocation, installation->prefix, environment);
    AUTO_FREE char *project = installation->file ? path_parent(installation->file) : NULL;
    if (project)
        shell_environment_set(environment, "KILN_PROJECT_ROOT", project);
    return editables_install(invocation, installation, environment, request.verify, error);
}
