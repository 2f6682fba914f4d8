/* The graph is explored a level at a time, so that the store and the caches are asked in batches,
 * and so that no depth of graph can exhaust the stack. */
#include "store/realise/plan.h"

#include <sys/param.h>

#include "store/cache/substituter.h"
#include "store/local/gc/roots.h"
#include "store/realise/builtin_table.h"
#include "store/realise/derivation_check.h"
#include "store/util/interrupt.h"

/* A job needs a path, which it names as the output of a derivation. */
struct use {
    struct build_job *user;
    struct build_job *named;
    const char *path;
};

struct planner {
    const struct build_context *context;
    struct build_plan *plan;
    struct map makers;    /* from each path that is needed to the job that gives it, or to NULL */
    struct map built;     /* the part of `makers` that has to be built */
    struct strings level; /* paths that are needed and were not yet looked for */
    VECTOR(struct use) uses;
    bool literal; /* each path comes from the derivation that its user names */
};

static void planner_free(struct planner *planner)
{
    map_free(&planner->makers);
    map_free(&planner->built);
    strings_free(&planner->level);
    free(planner->uses.items);
}

static bool load(struct planner *planner, const char *path, struct build_job **job,
                 struct error *error)
{
    struct map_entry *entry = map_insert(&planner->plan->loaded, slice_of(path));
    if (entry->value) {
        *job = entry->value;
        return true;
    }
    *job = entry->value = NEW(struct build_job);
    return derivation_attrs_load(planner->context->store, path, &(*job)->attrs, error);
}

/* Several fixed-output derivations can give one path; the first to be named makes it. */
static void need(struct planner *planner, const char *path, struct build_job *maker)
{
    if (!map_has(&planner->makers, path))
        strings_add(&planner->level, path);
    if (!map_get(&planner->makers, path))
        map_put(&planner->makers, path, maker);
}

static bool need_wanted(struct planner *planner, const struct derived_path *wanted,
                        struct error *error)
{
    if (!wanted->is_built) {
        need(planner, wanted->path, NULL);
        return true;
    }
    struct build_job *job;
    AUTO_STRINGS paths = {0};
    if (!load(planner, wanted->path, &job, error) ||
        !derivation_attrs_output_paths(&job->attrs, &wanted->outputs, &paths, error))
        return false;
    VECTOR_EACH (path, &paths)
        need(planner, *path, job);
    return true;
}

static bool add_job(struct planner *planner, struct build_job *job, struct error *error)
{
    if (job->planned)
        return true;
    job->planned = true;
    VECTOR_PUSH(&planner->plan->jobs, job);
    const struct builtin_builder *builtin = builtin_find(job->attrs.derivation.builder);
    if (builtin && builtin->fetches_input)
        return true;
    VECTOR_EACH (source, &job->attrs.derivation.sources)
        strings_add(&job->inputs, *source);
    VECTOR_EACH (input, &job->attrs.derivation.inputs) {
        struct build_job *maker;
        if (!load(planner, input->path, &maker, error))
            return false;
        VECTOR_EACH (output, &input->outputs) {
            const char *path;
            if (!derivation_attrs_output_path(&maker->attrs, *output, &path, error))
                return false;
            strings_add(&job->inputs, path);
            need(planner, path, maker);
            VECTOR_PUSH(&planner->uses, (struct use){job, maker, path});
        }
    }
    strings_make_set(&job->inputs);
    return true;
}

/* Leaves the set of those that a cache offers in `offered`. */
static bool ask_caches(const struct planner *planner, const struct strings *missing,
                       struct strings *offered, struct error *error)
{
    AUTO_STRINGS sought = {0};
    VECTOR_EACH (path, missing) {
        const struct build_job *maker = map_get(&planner->makers, *path);
        if (!maker || planner->context->shared ||
            derivation_attrs_flag(&maker->attrs, "allowSubstitutes", true))
            strings_add(&sought, *path);
    }
    return substituter_query(planner->context->substituter, &sought, offered, error);
}

static bool refuse_unobtainable(const struct planner *planner, const char *path,
                                struct error *error)
{
    AUTO_FREE char *reasons = substituter_explain(planner->context->substituter, path);
    error_set(error, "'%s' is not in the store, and no cache provides it%s%s", path,
              reasons ? ":\n" : "", reasons ? reasons : "");
    return error_hint(error, "name the package that builds it, or a cache with --substituters");
}

static bool explore_level(struct planner *planner, struct error *error)
{
    struct store *store = planner->context->store;
    AUTO_STRINGS level = TAKE(planner->level);
    AUTO_STRINGS missing = {0};
    AUTO_STRINGS offered = {0};
    if (!interrupt_check(error) || !store_add_temporary_roots(store, &level, error) ||
        !store_select_invalid(store, &level, &missing, error) ||
        !ask_caches(planner, &missing, &offered, error))
        return false;
    strings_add_all(&planner->plan->substitutes, &offered);
    VECTOR_EACH (path, &missing) {
        if (strings_set_has(&offered, *path))
            continue;
        struct build_job *maker = map_get(&planner->makers, *path);
        if (!maker)
            return refuse_unobtainable(planner, *path, error);
        map_put(&planner->built, *path, maker);
        if (!add_job(planner, maker, error))
            return false;
    }
    return true;
}

static bool explore(struct planner *planner, struct error *error)
{
    while (planner->level.count)
        if (!explore_level(planner, error))
            return false;
    return true;
}

/* The first to be named may itself need the path, as when a downloading tool is built from a source
 * that it also downloads. Then all of them are planned, and the later ones find the path valid. */
static bool explore_literally(struct planner *planner, struct error *error)
{
    planner->literal = true;
    for (size_t next = 0; next < planner->uses.count;) {
        if (!explore(planner, error))
            return false;
        for (size_t explored = planner->uses.count; next < explored; next++) {
            struct use use = planner->uses.items[next];
            if (map_has(&planner->built, use.path) && !add_job(planner, use.named, error))
                return false;
        }
    }
    return true;
}

static void link_jobs(struct planner *planner)
{
    VECTOR_EACH (job, &planner->plan->jobs)
        (*job)->dependents.count = (*job)->obstacles = 0;
    VECTOR_EACH (use, &planner->uses) {
        struct build_job *maker = map_get(&planner->built, use->path);
        if (!maker)
            continue;
        VECTOR_PUSH(&(planner->literal ? use->named : maker)->dependents, use->user);
        use->user->obstacles++;
    }
}

/* Returns false if the jobs form a cycle. */
static bool order_jobs(struct planner *planner)
{
    struct build_plan *plan = planner->plan;
    AUTO_VECTOR(struct build_job *) ordered = {0};
    link_jobs(planner);
    VECTOR_EACH (job, &plan->jobs)
        if ((*job)->obstacles == 0)
            VECTOR_PUSH(&ordered, *job);
    for (size_t i = 0; i < ordered.count; i++)
        VECTOR_EACH (dependent, &ordered.items[i]->dependents)
            if (--(*dependent)->obstacles == 0)
                VECTOR_PUSH(&ordered, *dependent);
    if (ordered.count < plan->jobs.count)
        return false;

    /* Going backwards meets each job after its dependents, and restores their counts. */
    for (size_t i = ordered.count; i-- > 0;) {
        struct build_job *job = plan->jobs.items[i] = ordered.items[i];
        job->chain = 1;
        VECTOR_EACH (dependent, &job->dependents) {
            job->chain = MAX(job->chain, (*dependent)->chain + 1);
            (*dependent)->obstacles++;
        }
    }
    return true;
}

static bool check_jobs(const struct planner *planner, struct error *error)
{
    AUTO_STRINGS derivations = {0};
    VECTOR_EACH (job, &planner->plan->jobs)
        strings_add(&derivations, (*job)->attrs.path);
    return derivation_check(planner->context->store, &derivations, error);
}

bool plan_make(const struct build_context *context, const struct derived_paths *wanted,
               struct build_plan *plan, struct error *error)
{
    CLEANUP(planner_free)
    struct planner planner = {.context = context, .plan = plan};
    VECTOR_EACH (item, wanted)
        if (!need_wanted(&planner, item, error))
            return false;
    if (!explore(&planner, error))
        return false;
    if (!order_jobs(&planner)) {
        if (!explore_literally(&planner, error))
            return false;
        if (!order_jobs(&planner))
            return error_set(error, "the .drv files to be built name each other in a cycle");
    }
    strings_make_set(&plan->substitutes);
    return check_jobs(&planner, error);
}

static void add_inputs(const struct build_job *job, struct derived_paths *paths)
{
    VECTOR_EACH (input, &job->attrs.derivation.inputs) {
        struct derived_path derived = {.path = slice_copy(slice_of(input->path)), .is_built = true};
        VECTOR_EACH (output, &input->outputs)
            strings_add(&derived.outputs, *output);
        VECTOR_PUSH(paths, derived);
    }
}

bool plan_again(const struct build_context *context, const struct derived_paths *wanted,
                struct build_plan *plan, struct derived_paths *prerequisites, struct error *error)
{
    CLEANUP(planner_free) struct planner planner = {.context = context, .plan = plan};
    VECTOR_EACH (item, wanted) {
        struct build_job *job;
        if (!item->is_built) {
            error_set(error, "'%s' cannot be rebuilt, since it names no derivation", item->path);
            return error_hint(error, "name its package, or its derivation as in 'NAME.drv^*'");
        }
        if (!load(&planner, item->path, &job, error) || !add_job(&planner, job, error))
            return false;
        job->again = true;
        add_inputs(job, prerequisites);
    }
    return check_jobs(&planner, error);
}

void plan_free(struct build_plan *plan)
{
    VECTOR_EACH (entry, &plan->loaded) {
        struct build_job *job = entry->value;
        derivation_attrs_free(&job->attrs);
        strings_free(&job->inputs);
        free(job->dependents.items);
        free(job);
    }
    map_free(&plan->loaded);
    free(plan->jobs.items);
    strings_free(&plan->substitutes);
    *plan = (struct build_plan){0};
}
