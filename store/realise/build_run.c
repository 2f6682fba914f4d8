#include "store/realise/build_run.h"

#include "store/local/gc/roots.h"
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
static bool claim(struct attempt *attempt, struct error *error)
{
    struct store *store = attempt->workshop->store;
    AUTO_STRINGS outputs = {0};
    AUTO_STRINGS missing = {0};
    if (!recipe_output_paths(&attempt->job->recipe, NULL, &outputs, error) ||
        !path_lock_try(store, &outputs, &attempt->lock, error))
        return false;
    if (!attempt->lock.held) {
        attempt->state = ATTEMPT_CONTENDED;
        return true;
    }
    if (!store_add_temporary_roots(store, &outputs, error) ||
        !store_select_invalid(store, &outputs, &missing, error))
        return false;
    if (missing.count == 0 && !attempt->job->again) {
        report_expect(attempt->workshop->reporter, ACTIVITY_BUILD, -1);
        attempt->state = ATTEMPT_SUCCEEDED;
    } else if (attempt->unconfined && missing.count < outputs.count) {
        error_set(error, "without the sandbox, building '%s' would overwrite a valid output",
                  attempt->job->recipe.path);
        return error_hint(error, "use the sandbox, or remove its outputs with 'kiln store delete'");
    }
    return true;
}

static bool place_products(struct attempt *attempt, struct error *error)
{
    VECTOR_EACH (output, &attempt->job->recipe.derivation.outputs) {
        const char *name = store_path_base_name(output->path);
        char *tree = attempt->unconfined
                         ? store_physical_path(attempt->workshop->store, output->path)
                     : attempt->builtin
                         ? path_join(attempt->staging.path, name)
                         : text_format("%s/" SANDBOX_OUTPUTS "/%s", attempt->staging.path, name);
        VECTOR_PUSH(&attempt->products,
                    (struct product){output->name, tree, {.path = text_copy(output->path)}});
        /* An earlier build may have been killed halfway. */
        if (attempt->unconfined && !tree_remove(AT_FDCWD, tree, error))
            return false;
    }
    return true;
}

static bool run_builtin(struct attempt *attempt, struct error *error)
{
    const struct recipe *recipe = &attempt->job->recipe;
    const char *output = attempt->products.items[0].info.path;
    struct builtin_job job = {
        .store = attempt->workshop->store,
        .fetcher = attempt->workshop->fetcher,
        .reporter = attempt->workshop->reporter,
        .recipe = recipe,
        .closure = &attempt->closure,
        .output_path = output,
        .fixed_output = derivation_is_fixed(&recipe->derivation),
        .directory = attempt->staging.descriptor,
        .directory_path = attempt->staging.path,
        .entry = store_path_base_name(output),
    };
    if (builtin_find(recipe->derivation.builder)->run(&job, error))
        return true;
    error_context(error, "cannot build '%s'", recipe->path);
    return build_failure(error, BUILD_FAILED);
}

static bool build(struct attempt *attempt, struct error *error)
{
    const struct workshop *workshop = attempt->workshop;
    const struct job *job = attempt->job;
    attempt->activity = activity_start(workshop->reporter, ACTIVITY_BUILD, job->recipe.path);
    if (!store_closure(workshop->store, &job->inputs, &attempt->closure, error) ||
        !staging_create(workshop->store, &attempt->staging, error) ||
        !place_products(attempt, error) ||
        (job->again && !workshop->repair && !reproduction_await_tick(attempt, error)) ||
        !(attempt->builtin ? run_builtin(attempt, error) : builder_run(attempt, error)) ||
        !products_examine(attempt, error) || !checks_apply(attempt, error) ||
        (job->again &&
         !(workshop->repair ? repair_replace_outputs : reproduction_judge)(attempt, error)))
        return false;
    /* A large build directory is better removed by this thread than by the one that commits. */
    if (!attempt->builtin && !sandbox_tidy(attempt->staging.descriptor, error))
        return false;
    attempt->state = job->again ? ATTEMPT_SUCCEEDED : ATTEMPT_BUILT;
    return true;
}

static void keep_remains(struct attempt *attempt)
{
    AUTO_ERROR refusal = {0};
    AUTO_FREE char *kept = NULL;
    if (kept_move(attempt->workshop->store, attempt->staging.path,
                  attempt->job->recipe.derivation.name, &kept, &refusal))
        report(attempt->workshop->reporter, REPORT_WARNING,
               "the files of the failed build are kept in '%s'", kept);
    else
        report_error(attempt->workshop->reporter, REPORT_WARNING, &refusal);
}

struct attempt *attempt_run(const struct workshop *workshop, struct job *job, int cancel)
{
    struct attempt *attempt = NEW(struct attempt);
    bool builtin = text_starts_with(job->recipe.derivation.builder, BUILTIN_PREFIX);
    *attempt = (struct attempt){.workshop = workshop,
                                .job = job,
                                .cancel = cancel,
                                .state = ATTEMPT_FAILED,
                                .builtin = builtin,
                                .unconfined = !builtin && !workshop->settings->sandbox};
    if (claim(attempt, &attempt->error) && attempt->state == ATTEMPT_FAILED)
        build(attempt, &attempt->error);
    if (attempt->state == ATTEMPT_FAILED && interrupt_signal())
        attempt->state = ATTEMPT_CANCELLED;
    if (attempt->state == ATTEMPT_FAILED && workshop->settings->keep_failed &&
        attempt->staging.path)
        keep_remains(attempt);
    if (attempt->state != ATTEMPT_BUILT)
        activity_finish(TAKE(attempt->activity), attempt->state == ATTEMPT_SUCCEEDED);
    return attempt;
}

static bool commit(struct store *store, struct attempt **attempts, size_t count,
                   const struct path_info **culprit, struct error *error)
{
    AUTO_VECTOR(struct store_entry) entries = {0};
    for (size_t i = 0; i < count; i++)
        if (attempts[i]->state == ATTEMPT_BUILT)
            VECTOR_EACH (product, &attempts[i]->products)
                VECTOR_PUSH(&entries, (struct store_entry){&product->info, product->tree, false});
    return store_commit_or_blame(store, entries.items, entries.count, culprit, error);
}

static bool owns(const struct attempt *attempt, const struct path_info *info)
{
    VECTOR_EACH (product, &attempt->products)
        if (&product->info == info)
            return true;
    return false;
}

/* `failure` is NULL if its outputs were committed. */
static void conclude(struct attempt *attempt, const struct error *failure)
{
    attempt->state = failure ? ATTEMPT_FAILED : ATTEMPT_SUCCEEDED;
    activity_finish(TAKE(attempt->activity), !failure);
    if (!failure)
        return;
    error_set(&attempt->error, "cannot store the outputs of '%s': %s", attempt->job->recipe.path,
              failure->message);
    if (failure->hint)
        error_hint(&attempt->error, "%s", failure->hint);
}

void attempts_commit(const struct workshop *workshop, struct attempt **attempts, size_t count)
{
    const struct path_info *culprit;
    do {
        AUTO_ERROR error = {0};
        bool committed = commit(workshop->store, attempts, count, &culprit, &error);
        for (size_t i = 0; i < count; i++)
            if (attempts[i]->state == ATTEMPT_BUILT && (!culprit || owns(attempts[i], culprit)))
                conclude(attempts[i], committed ? NULL : &error);
    } while (culprit);
}

void attempt_free(struct attempt *attempt)
{
    VECTOR_EACH (product, &attempt->products) {
        AUTO_ERROR ignored = {0}; /* the collector removes what stays */
        if (attempt->unconfined && attempt->state != ATTEMPT_SUCCEEDED)
            tree_remove(AT_FDCWD, product->tree, &ignored);
        free(product->tree);
        path_info_free(&product->info);
    }
    free(attempt->products.items);
    path_lock_release(&attempt->lock);
    staging_free(&attempt->staging);
    strings_free(&attempt->closure);
    error_clear(&attempt->error);
    free(attempt);
}
