#include "store/realise/build_run.h"

#include "store/local/gc/roots.h"
#include "store/realise/build_dir.h"
#include "store/realise/builder.h"
#include "store/realise/builtin_table.h"
#include "store/realise/checks.h"
#include "store/realise/keep_failed.h"
#include "store/realise/outputs.h"
#include "store/realise/repair.h"
#include "store/realise/reproduction.h"
#include "store/sandbox/sandbox.h"
#include "store/util/file.h"
#include "store/util/interrupt.h"
#include "store/util/path.h"
#include "store/util/text.h"

/* Leaves the state as it is if the job is this process's to build. */
static bool claim(struct build_run *run, struct error *error)
{
    struct store *store = run->context->store;
    AUTO_STRINGS outputs = {0};
    AUTO_STRINGS missing = {0};
    if (!derivation_attrs_output_paths(&run->job->attrs, NULL, &outputs, error) ||
        !path_lock_try(store, &outputs, &run->lock, error))
        return false;
    if (!run->lock.held) {
        run->state = BUILD_RUN_CONTENDED;
        return true;
    }
    if (!store_add_temporary_roots(store, &outputs, error) ||
        !store_select_invalid(store, &outputs, &missing, error))
        return false;
    if (missing.count == 0 && !run->job->again) {
        report_expect(run->context->reporter, ACTIVITY_BUILD, -1);
        run->state = BUILD_RUN_SUCCEEDED;
    } else if (run->unconfined && missing.count < outputs.count) {
        error_set(error, "without the sandbox, building '%s' would overwrite a valid output",
                  run->job->attrs.path);
        return error_hint(error, "use the sandbox, or remove its outputs with 'kiln store delete'");
    }
    return true;
}

static bool make_directories(struct build_run *run, struct error *error)
{
    const struct build_context *context = run->context;
    return (run->builtin ||
            build_dir_create(context->store, context->settings->build_dir, &run->staging, error)) &&
           staging_create(context->store, run->staging.path ? &run->arrival : &run->staging, error);
}

static bool place_outputs(struct build_run *run, struct error *error)
{
    VECTOR_EACH (output, &run->job->attrs.derivation.outputs) {
        const char *name = store_path_base_name(output->path);
        char *tree = run->unconfined ? store_physical_path(run->context->store, output->path)
                     : run->builtin
                         ? path_join(run->staging.path, name)
                         : text_format("%s/" SANDBOX_OUTPUTS "/%s", run->staging.path, name);
        VECTOR_PUSH(&run->outputs,
                    (struct build_output){output->name, tree, {.path = text_copy(output->path)}});
        /* An earlier build may have been killed halfway. */
        if (run->unconfined && !tree_remove(AT_FDCWD, tree, error))
            return false;
    }
    return true;
}

static bool run_builtin(struct build_run *run, struct error *error)
{
    const struct derivation_attrs *attrs = &run->job->attrs;
    const char *output = run->outputs.items[0].info.path;
    struct builtin_job job = {
        .store = run->context->store,
        .fetcher = run->context->fetcher,
        .reporter = run->context->reporter,
        .attrs = attrs,
        .closure = &run->closure,
        .output_path = output,
        .fixed_output = derivation_is_fixed(&attrs->derivation),
        .directory = run->staging.descriptor,
        .directory_path = run->staging.path,
        .entry = store_path_base_name(output),
    };
    struct interrupt_scope limits = {.timeout = run->context->settings->timeout,
                                     .silence_timeout = run->context->settings->max_silent_time};
    WITH_INTERRUPT_SCOPE(&limits);
    const struct builtin_builder *builder = builtin_find(attrs->derivation.builder);
    activity_describe(run->activity,
                      builder->downloads && !builder->fetches_input ? "downloading" : "installing");
    if (builder->run(&job, error))
        return true;
    if (limits.reason && !interrupt_check(error))
        error->exit_status = BUILD_TIMED_OUT;
    error_context(error, "cannot build '%s'", attrs->path);
    return build_failure(error, error->exit_status ?: BUILD_FAILED);
}

static bool build(struct build_run *run, struct error *error)
{
    const struct build_context *context = run->context;
    const struct build_job *job = run->job;
    run->activity = activity_start(context->reporter, ACTIVITY_BUILD, job->attrs.path);
    if (!store_closure(context->store, &job->inputs, &run->closure, error) ||
        !make_directories(run, error) || !place_outputs(run, error) ||
        (job->again && !context->repair && !reproduction_await_tick(run, error)) ||
        !(run->builtin ? run_builtin(run, error) : builder_run(run, error)) ||
        !outputs_examine(run, error) || !checks_apply(run, error) ||
        (job->again &&
         !(context->repair ? repair_replace_outputs : reproduction_judge)(run, error)))
        return false;
    /* A large build directory is better removed by this thread than by the one that commits. */
    if (!run->builtin && !sandbox_tidy(run->staging.descriptor, error))
        return false;
    run->state = job->again ? BUILD_RUN_SUCCEEDED : BUILD_RUN_BUILT;
    return true;
}

struct build_run *build_run_start(const struct build_context *context, struct build_job *job,
                                  int cancel)
{
    struct build_run *run = NEW(struct build_run);
    bool builtin = text_starts_with(job->attrs.derivation.builder, BUILTIN_PREFIX);
    *run = (struct build_run){.context = context,
                              .job = job,
                              .cancel = cancel,
                              .state = BUILD_RUN_FAILED,
                              .builtin = builtin,
                              .unconfined = !builtin && !context->settings->sandbox};
    struct interrupt_scope scope = {.cancel = &run->cancel};
    WITH_INTERRUPT_SCOPE(&scope);
    if (claim(run, &run->error) && run->state == BUILD_RUN_FAILED)
        build(run, &run->error);
    if (run->state == BUILD_RUN_FAILED && (interrupt_signal() || scope.reason))
        run->state = BUILD_RUN_CANCELLED;
    if (run->state == BUILD_RUN_FAILED && context->settings->keep_failed && run->staging.path)
        keep_failed_build(context, &run->staging, run->arrival.path, job->attrs.derivation.name);
    if (run->state != BUILD_RUN_BUILT)
        activity_finish(TAKE(run->activity), run->state == BUILD_RUN_SUCCEEDED);
    return run;
}

static bool commit(struct store *store, struct build_run **runs, size_t count,
                   const struct path_info **culprit, struct error *error)
{
    AUTO_VECTOR(struct store_entry) entries = {0};
    for (size_t i = 0; i < count; i++)
        if (runs[i]->state == BUILD_RUN_BUILT)
            VECTOR_EACH (output, &runs[i]->outputs)
                VECTOR_PUSH(&entries, (struct store_entry){&output->info, .tree = output->tree});
    return store_commit_or_blame(store, entries.items, entries.count, culprit, error);
}

static bool owns(const struct build_run *run, const struct path_info *info)
{
    VECTOR_EACH (output, &run->outputs)
        if (&output->info == info)
            return true;
    return false;
}

/* `failure` is NULL if its outputs were committed. */
static void conclude(struct build_run *run, const struct error *failure)
{
    run->state = failure ? BUILD_RUN_FAILED : BUILD_RUN_SUCCEEDED;
    activity_finish(TAKE(run->activity), !failure);
    if (!failure)
        return;
    error_set(&run->error, "cannot store the outputs of '%s': %s", run->job->attrs.path,
              failure->message);
    if (failure->hint)
        error_hint(&run->error, "%s", failure->hint);
}

void build_runs_commit(const struct build_context *context, struct build_run **runs, size_t count)
{
    const struct path_info *culprit;
    do {
        AUTO_ERROR error = {0};
        bool committed = commit(context->store, runs, count, &culprit, &error);
        for (size_t i = 0; i < count; i++)
            if (runs[i]->state == BUILD_RUN_BUILT && (!culprit || owns(runs[i], culprit)))
                conclude(runs[i], committed ? NULL : &error);
    } while (culprit);
}

void build_run_free(struct build_run *run)
{
    VECTOR_EACH (output, &run->outputs) {
        AUTO_ERROR ignored = {0}; /* the collector removes what stays */
        if (run->unconfined && run->state != BUILD_RUN_SUCCEEDED)
            tree_remove(AT_FDCWD, output->tree, &ignored);
        free(output->tree);
        path_info_free(&output->info);
    }
    free(run->outputs.items);
    path_lock_release(&run->lock);
    staging_free(&run->staging);
    staging_free(&run->arrival);
    strings_free(&run->closure);
    error_clear(&run->error);
    free(run);
}
