#include "src/resolve/realise.h"

#include <errno.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "src/cli/invocation.h"
#include "store/cache/substituter.h"
#include "store/gpu/driver_fit.h"
#include "store/gpu/driver_prepare.h"
#include "store/local/gc/roots.h"
#include "store/realise/realise.h"
#include "store/realise/repair.h"
#include "store/slurm/cluster.h"
#include "store/util/interrupt.h"
#include "store/util/text.h"
#include "store/view/view.h"

/* What shells give when they cannot run a command. */
enum { EXIT_NOT_EXECUTABLE = 126, EXIT_NOT_FOUND = 127 };

typedef bool build_task(const struct build_context *context, const struct derived_paths *wanted,
                        struct error *error);

static bool in_build_context(struct invocation *invocation, build_task *task,
                             const struct derived_paths *wanted, struct error *error)
{
    const struct build_context *context = NULL;
    if (!invocation_build_context(invocation, &context, error))
        return false;
    /* Each running build holds descriptors, and hundreds may run. */
    struct rlimit descriptors;
    getrlimit(RLIMIT_NOFILE, &descriptors);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){descriptors.rlim_max, descriptors.rlim_max});
    interrupt_catch();
    bool succeeded = task(context, wanted, error);
    interrupt_release();
    setrlimit(RLIMIT_NOFILE, &descriptors);
    progress_stop(invocation->reporter);
    return interrupt_check(error) && succeeded;
}

static bool uses_cluster(const struct invocation *invocation)
{
    const char *builders = invocation->settings.build.builders;
    return builders && *builders;
}

/* A valid path whose files were deleted behind kiln's back must not pass for a result. */
static bool restore_lost(struct invocation *invocation, const struct derived_paths *wanted,
                         struct error *error)
{
    AUTO_STRINGS paths = {0};
    VECTOR_EACH (each, wanted) {
        AUTO_DERIVATION_ATTRS attrs = {0};
        AUTO_ERROR unread = {0};
        if (!each->is_built)
            strings_add(&paths, each->path);
        else if (derivation_attrs_load(invocation->store, each->path, &attrs, &unread))
            derivation_attrs_output_paths(&attrs, &each->outputs, &paths, &unread);
    }
    AUTO_DERIVED_PATHS lost = {0};
    VECTOR_EACH (path, &paths)
        if (!store_has_files(invocation->store, &(struct strings){path, .count = 1}))
            VECTOR_PUSH(&lost, (struct derived_path){.path = text_copy(*path)});
    return lost.count == 0 || invocation_repair(invocation, &lost, error);
}

bool invocation_realise(struct invocation *invocation, const struct derived_paths *wanted,
                        struct error *error)
{
    return uses_cluster(invocation) ? in_build_context(invocation, cluster_realise, wanted, error)
                                    : in_build_context(invocation, realise, wanted, error) &&
                                          restore_lost(invocation, wanted, error);
}

bool invocation_realise_again(struct invocation *invocation, const struct derived_paths *wanted,
                              struct error *error)
{
    return in_build_context(invocation,
                            uses_cluster(invocation) ? cluster_realise_again : realise_again,
                            wanted, error);
}

bool invocation_repair(struct invocation *invocation, const struct derived_paths *damaged,
                       struct error *error)
{
    return in_build_context(invocation, repair_paths, damaged, error);
}

static bool preview(const struct build_context *context, const struct derived_paths *wanted,
                    struct error *error)
{
    AUTO_PLAN plan = {0};
    if (!realise_preview(context, wanted, &plan, error))
        return false;
    struct substitution_plan downloads = {0};
    substituter_plan(context->substituter, &plan.substitutes, &downloads);
    AUTO_STRINGS paths = downloads.paths;

    AUTO_BUFFER text = {0};
    if (paths.count)
        buffer_format(&text, "\nwould fetch %zu %s (%s to download, %s unpacked):", paths.count,
                      paths.count == 1 ? "path" : "paths", text_size(downloads.download_size).text,
                      text_size(downloads.nar_size).text);
    VECTOR_EACH (path, &paths)
        buffer_format(&text, "\n  %s", *path);
    if (plan.jobs.count)
        buffer_format(&text, "\nwould build %zu %s:", plan.jobs.count,
                      plan.jobs.count == 1 ? "derivation" : "derivations");
    VECTOR_EACH (job, &plan.jobs)
        buffer_format(&text, "\n  %s", (*job)->attrs.path);
    report(context->reporter, REPORT_NOTICE, "%s",
           text.length ? text.data + 1 : "nothing to fetch or build");
    return true;
}

bool invocation_preview(struct invocation *invocation, const struct derived_paths *wanted,
                        struct error *error)
{
    return in_build_context(invocation, preview, wanted, error);
}

bool invocation_execute_on_host(struct invocation *invocation, char *const *arguments,
                                struct error *error)
{
    progress_stop(invocation->reporter);
    fflush(NULL);
    execvp(arguments[0], arguments);
    error_system(error, "cannot run '%s'", arguments[0]);
    error->exit_status = error->system_code == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE;
    return error->system_code == ENOENT && !strchr(arguments[0], '/') &&
           error_hint(error, "it is not on PATH; 'kiln add' or 'kiln add --pypi' gives a project "
                             "the package that has it");
}

bool invocation_execute(struct invocation *invocation, char *const *arguments, struct error *error)
{
    struct store *store;
    progress_stop(invocation->reporter);
    AUTO_DRIVER driver = driver_find(&invocation->settings.build.driver_path);
    if (!invocation_store(invocation, &store, error) || !store_keep_roots_after_exec(store, error))
        return false;
    driver_prepare(&driver, store_state_directory(store), invocation->reporter);
    if (!view_enter(store_directory(store), &driver, invocation->settings.build.sandbox_choice,
                    invocation->reporter, error))
        return false;
    const char *program = strchr(arguments[0], '/') ? arguments[0] : NULL;
    AUTO_ERROR misfit = {0};
    if (!driver_check_presence(&driver, program, &misfit) ||
        !driver_check_glibc(&driver, program, &misfit))
        report_error(invocation->reporter, REPORT_WARNING, &misfit);
    return invocation_execute_on_host(invocation, arguments, error);
}
