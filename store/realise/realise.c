#include "store/realise/realise.h"

#include "store/cache/substituter.h"
#include "store/realise/scheduler.h"
#include "store/util/text.h"

static bool carry_out(const struct build_context *context, struct build_plan *plan,
                      bool *all_fetched, struct error *error)
{
    if (plan->jobs.count)
        return scheduler_run(context, plan, all_fetched, error);
    struct substitution_options options = {.width = context->settings->max_substitution_jobs};
    AUTO_STRINGS failed = {0};
    bool succeeded =
        substituter_fetch(context->substituter, &plan->substitutes, options, &failed, error);
    *all_fetched = failed.count == 0;
    return succeeded;
}

/* A download that fails is planned again as a build, whose inputs may in turn be on offer. With
 * `keep_going` that happens even if a build has failed meanwhile, which is then tried once more. */
static bool obtain(const struct build_context *context, const struct derived_paths *wanted,
                   struct error *error)
{
    for (;;) {
        AUTO_PLAN plan = {0};
        bool all_fetched = true;
        bool succeeded = plan_make(context, wanted, &plan, error) &&
                         carry_out(context, &plan, &all_fetched, error);
        if (all_fetched || !(succeeded || (plan.jobs.count && context->settings->keep_going)))
            return succeeded;
        error_clear(error);
    }
}

static bool obtain_derivations(const struct build_context *context,
                               const struct derived_paths *wanted, struct error *error)
{
    AUTO_DERIVED_PATHS files = {0};
    VECTOR_EACH (item, wanted)
        if (item->is_built)
            VECTOR_PUSH(&files, (struct derived_path){.path = text_copy(item->path)});
    return obtain(context, &files, error);
}

bool realise(const struct build_context *context, const struct derived_paths *wanted,
             struct error *error)
{
    return obtain_derivations(context, wanted, error) && obtain(context, wanted, error);
}

bool realise_again(const struct build_context *context, const struct derived_paths *wanted,
                   struct error *error)
{
    AUTO_PLAN plan = {0};
    AUTO_DERIVED_PATHS inputs = {0};
    return obtain_derivations(context, wanted, error) &&
           plan_again(context, wanted, &plan, &inputs, error) && realise(context, wanted, error) &&
           realise(context, &inputs, error) && scheduler_run(context, &plan, &(bool){0}, error);
}

bool realise_preview(const struct build_context *context, const struct derived_paths *wanted,
                     struct build_plan *plan, struct error *error)
{
    return obtain_derivations(context, wanted, error) && plan_make(context, wanted, plan, error);
}
