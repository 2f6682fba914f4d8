#include "store/realise/realise.h"

#include "store/cache/substituter.h"
#include "store/realise/scheduler.h"
#include "store/util/text.h"

/* Fetches what caches offer, and plans the rest. A download that fails is planned again as a build,
 * whose inputs may in turn be on offer. */
static bool substitute(const struct build_context *context, const struct derived_paths *wanted,
                       struct build_plan *plan, struct error *error)
{
    struct substitution_options options = {.width = context->settings->max_substitution_jobs};
    for (;;) {
        AUTO_STRINGS failed = {0};
        if (!plan_make(context, wanted, plan, error) ||
            !substituter_fetch(context->substituter, &plan->substitutes, options, &failed, error))
            return false;
        if (failed.count == 0)
            return true;
        plan_free(plan);
    }
}

static bool obtain_derivations(const struct build_context *context,
                               const struct derived_paths *wanted, struct error *error)
{
    AUTO_DERIVED_PATHS files = {0};
    VECTOR_EACH (item, wanted)
        if (item->is_built)
            VECTOR_PUSH(&files, (struct derived_path){.path = text_copy(item->path)});
    AUTO_PLAN plan = {0};
    return substitute(context, &files, &plan, error);
}

bool realise(const struct build_context *context, const struct derived_paths *wanted,
             struct error *error)
{
    AUTO_PLAN plan = {0};
    return obtain_derivations(context, wanted, error) &&
           substitute(context, wanted, &plan, error) && scheduler_run(context, &plan, error);
}

bool realise_again(const struct build_context *context, const struct derived_paths *wanted,
                   struct error *error)
{
    AUTO_PLAN plan = {0};
    AUTO_DERIVED_PATHS inputs = {0};
    return obtain_derivations(context, wanted, error) &&
           plan_again(context, wanted, &plan, &inputs, error) && realise(context, wanted, error) &&
           realise(context, &inputs, error) && scheduler_run(context, &plan, error);
}

bool realise_preview(const struct build_context *context, const struct derived_paths *wanted,
                     struct build_plan *plan, struct error *error)
{
    return obtain_derivations(context, wanted, error) && plan_make(context, wanted, plan, error);
}
