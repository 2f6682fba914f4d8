#include "store/slurm/cluster.h"

#include <errno.h>

#include "store/cache/publish.h"
#include "store/cache/substituter.h"
#include "store/local/commit.h"
#include "store/realise/builtin_table.h"
#include "store/realise/realise.h"
#include "store/slurm/control.h"
#include "store/slurm/file_lag.h"
#include "store/slurm/watch.h"
#include "store/util/file.h"
#include "store/util/text.h"

static void cluster_free(struct cluster *cluster)
{
    substituter_close(&cluster->context.substituter);
    slurm_address_free(&cluster->address);
    strings_free(&cluster->caches.substituters);
    strings_free(&cluster->caches.secret_key_files);
    cache_close(&cluster->cache);
    VECTOR_EACH (outcome, &cluster->outcomes)
        free(outcome->value);
    map_free(&cluster->outcomes);
    map_free(&cluster->published);
    map_free(&cluster->results);
    map_free(&cluster->relayed);
}

static bool cluster_open(const struct build_context *context, struct cluster *cluster,
                         struct error *error)
{
    const struct cache_settings *caches = context->caches;
    cluster->context = *context;
    cluster->context.caches = &cluster->caches;
    cluster->context.substituter = NULL;
    cluster->context.shared = true;
    struct slurm_address *address = &cluster->address;
    if (!slurm_address_parse(context->settings->builders, address, error) ||
        !cache_open(address->cache, context->fetcher, context->reporter, &cluster->cache, error))
        return false;

    cluster->caches = *caches;
    cluster->caches.substituters = cluster->caches.secret_key_files = (struct strings){0};
    strings_add(&cluster->caches.substituters, address->cache);
    VECTOR_EACH (url, &caches->substituters)
        if (caches->substitute && !text_equal(*url, address->cache))
            strings_add(&cluster->caches.substituters, *url);
    strings_add_all(&cluster->caches.secret_key_files, &caches->secret_key_files);
    strings_add_all(&cluster->caches.secret_key_files, &cluster->cache->address.secret_key_files);
    cluster->caches.substitute = cluster->caches.refresh = true;

    if (!context->settings->sandbox)
        return error_set(error,
                         "--no-sandbox cannot be used on a cluster, which signs what it builds");
    if (caches->require_signatures && !cluster->cache->address.trusted &&
        cluster->caches.secret_key_files.count == 0) {
        error_set(error, "building on Slurm needs a key with which the nodes sign their results");
        return error_hint(error,
                          "make one with 'kiln key generate-secret', in a file that the nodes "
                          "can read, and name it with --secret-key-files");
    }
    return directory_create(AT_FDCWD, address->spool, S_IRWXU, error) &&
           cache_connect(cluster->cache, true, error);
}

/* A substituter remembers what caches lacked, which a round has just changed. */
static void ask_afresh(struct cluster *cluster)
{
    struct build_context *context = &cluster->context;
    substituter_close(&context->substituter);
    context->substituter =
        substituter_open(&cluster->caches, context->store, context->fetcher, context->reporter);
}

static void want(struct derived_paths *paths, const char *path, bool is_built)
{
    VECTOR_PUSH(paths, (struct derived_path){.path = text_copy(path), .is_built = is_built});
}

/* Puts in the cluster's cache all that the batch needs and does not make. */
static bool supply(struct cluster *cluster, const struct slurm_batch *batch, const struct map *made,
                   struct error *error)
{
    const struct build_context *context = &cluster->context;
    AUTO_STRINGS needed = {0};
    VECTOR_EACH (assignment, &batch->assignments)
        VECTOR_EACH (job, &(*assignment)->jobs) {
            strings_add(&needed, (*job)->attrs.path);
            VECTOR_EACH (input, &(*job)->inputs)
                if (batch->again || !map_has(made, *input))
                    strings_add(&needed, *input);
            if (batch->again &&
                !derivation_attrs_output_paths(&(*job)->attrs, NULL, &needed, error))
                return false;
        }
    strings_make_set(&needed);

    AUTO_SUBSTITUTER *only =
        substituter_open(&cluster->caches, context->store, context->fetcher, context->reporter);
    AUTO_STRINGS absent = {0}, there = {0}, here = {0};
    if (!store_select_invalid(context->store, &needed, &absent, error) ||
        !substituter_insist_on(only, cluster->address.cache, error) ||
        !substituter_query(only, &absent, &there, error))
        return false;
    AUTO_DERIVED_PATHS wanted = {0};
    VECTOR_EACH (path, &needed)
        if (!strings_set_has(&there, *path)) {
            want(&wanted, *path, false);
            strings_add(&here, *path);
        }
    struct publication publication = {context->store, cluster->cache, &cluster->caches,
                                      .width = context->settings->max_substitution_jobs};
    return realise(context, &wanted, error) && publish(&publication, &here, error);
}

/* Planning has looked for these, so this machine may remember them as missing. */
static bool await_outputs(struct cluster *cluster, const struct slurm_batch *batch,
                          struct error *error)
{
    AUTO_STRINGS outputs = {0};
    VECTOR_EACH (assignment, &batch->assignments)
        VECTOR_EACH (job, &(*assignment)->jobs)
            if (map_has(&cluster->published, (*job)->attrs.path) &&
                !derivation_attrs_output_paths(&(*job)->attrs, NULL, &outputs, error))
                return false;
    return file_lag_await_paths(cluster->cache, &outputs, cluster->address.lag_seconds, error);
}

static bool run_batch(struct cluster *cluster, struct slurm_batch *batch, const struct map *made,
                      struct error *error)
{
    size_t count = 0;
    VECTOR_EACH (assignment, &batch->assignments)
        count += (*assignment)->jobs.count;
    if (count == 0)
        return true;
    if (!supply(cluster, batch, made, error))
        return false;
    report(cluster->context.reporter, REPORT_NOTICE, "giving Slurm %zu %s",
           batch->assignments.count, batch->assignments.count == 1 ? "job" : "jobs");
    report_expect(cluster->context.reporter, ACTIVITY_BUILD, (int64_t)count);
    return watch_batch(batch, error) && await_outputs(cluster, batch, error);
}

static bool needs_network(const struct build_job *job)
{
    const struct builtin_builder *builtin = builtin_find(job->attrs.derivation.builder);
    return derivation_is_fixed(&job->attrs.derivation) || (builtin && builtin->downloads);
}

static bool is_small(const struct build_job *job)
{
    AUTO_STRINGS features = {0};
    AUTO_ERROR ignored = {0};
    return (text_starts_with(job->attrs.derivation.builder, BUILTIN_PREFIX) ||
            derivation_attrs_flag(&job->attrs, "preferLocalBuild", false)) &&
           derivation_attrs_list(&job->attrs, "requiredSystemFeatures", &features, &ignored) &&
           features.count == 0;
}

static bool uses_any(const struct build_job *job, const struct map *paths)
{
    VECTOR_EACH (input, &job->inputs)
        if (map_has(paths, *input))
            return true;
    return false;
}

static void add_outputs(const struct build_job *job, struct map *paths)
{
    VECTOR_EACH (output, &job->attrs.derivation.outputs)
        map_add(paths, output->path);
}

/* Returns whether to go on after a build has failed with `error`. */
static bool tolerate(struct cluster *cluster, struct error *error)
{
    if (!cluster->context.settings->keep_going || !error->exit_status)
        return false;
    cluster->failures++;
    cluster->exit_status |= error->exit_status;
    error_clear(error);
    return true;
}

static bool build_here(struct cluster *cluster, const struct derived_paths *wanted, bool again,
                       struct error *error)
{
    VECTOR_EACH (path, wanted)
        map_add(&cluster->outcomes, path->path);
    return (again ? realise_again : realise)(&cluster->context, wanted, error) ||
           tolerate(cluster, error);
}

static int compare_chains(const void *a, const void *b)
{
    const struct build_job *first = *(struct build_job *const *)a,
                           *second = *(struct build_job *const *)b;
    if (first->chain != second->chain)
        return first->chain > second->chain ? -1 : 1;
    return strcmp(first->attrs.path, second->attrs.path);
}

/* So that a machine without Slurm says so before it downloads and uploads a toolchain. */
static bool greet(struct cluster *cluster, struct error *error)
{
    AUTO_SLURM_JOBS jobs = {0};
    if (!cluster->answered && !slurm_list(&jobs, error) && error->system_code != EAGAIN)
        return false;
    error_clear(error);
    cluster->answered = true;
    return true;
}

/* Sets `*tried` unless nothing in the plan can be tried any more. */
static bool run_round(struct cluster *cluster, struct build_plan *plan, bool *tried,
                      struct error *error)
{
    /* A job's chain is longer than that of any which needs it, so this order will do. */
    qsort(plan->jobs.items, plan->jobs.count, sizeof *plan->jobs.items, compare_chains);
    AUTO_BATCH batch = {.cluster = cluster};
    AUTO_DERIVED_PATHS local = {0};
    AUTO_MAP assigned = {0}, later = {0};
    VECTOR_EACH (item, &plan->jobs) {
        const struct build_job *job = *item;
        bool ready = !uses_any(job, &assigned);
        if (map_has(&cluster->outcomes, job->attrs.path) || uses_any(job, &later) ||
            (needs_network(job) && !ready))
            add_outputs(job, &later);
        else if (ready && (needs_network(job) || is_small(job)))
            want(&local, job->attrs.path, true);
        else
            batch_add(&batch, job, is_small(job), &assigned);
    }
    if (batch.assignments.count && !greet(cluster, error))
        return false;
    *tried = local.count || batch.assignments.count;
    return local.count ? build_here(cluster, &local, false, error)
                       : run_batch(cluster, &batch, &assigned, error);
}

static bool refuse_rest(const struct cluster *cluster, const struct build_plan *plan,
                        struct error *error)
{
    if (cluster->failures) {
        error_set(error, "%zu %s not built", plan->jobs.count,
                  plan->jobs.count == 1 ? "derivation was" : "derivations were");
        return build_failure(error, cluster->exit_status);
    }
    const char *output = plan->jobs.items[0]->attrs.derivation.outputs.items[0].path;
    AUTO_FREE char *reasons = substituter_explain(cluster->context.substituter, output);
    return error_set(error, "a node built '%s', but it cannot be had from the cache\n%s", output,
                     reasons ? reasons : "");
}

static bool build_all(struct cluster *cluster, const struct derived_paths *wanted,
                      struct error *error)
{
    for (;;) {
        ask_afresh(cluster);
        AUTO_PLAN plan = {0};
        bool tried;
        if (!realise_preview(&cluster->context, wanted, &plan, error))
            return false;
        if (plan.jobs.count == 0)
            return realise(&cluster->context, wanted, error);
        if (!run_round(cluster, &plan, &tried, error))
            return false;
        if (!tried)
            return refuse_rest(cluster, &plan, error);
    }
}

static bool node_made(const struct cluster *cluster, const char *node, const struct path_info *info)
{
    AUTO_FREE char *fingerprint = path_info_fingerprint(info);
    AUTO_FREE char *result = text_format("%s %s", node, fingerprint);
    return map_has(&cluster->results, result);
}

/* A node compares its build only with its own copy, which need not be the other's, or ours. */
static bool judge_rebuild(struct cluster *cluster, const struct assignment *assignment,
                          struct error *error)
{
    struct store *store = cluster->context.store;
    const struct derivation_attrs *attrs = &assignment->jobs.items[0]->attrs;
    const char *first = assignment->avoid, *second = map_get(&cluster->outcomes, attrs->path);
    AUTO_BUFFER differences = {0};
    VECTOR_EACH (output, &attrs->derivation.outputs) {
        AUTO_PATH_INFO ours = {0};
        if (!store_query(store, output->path, &ours, NULL, error))
            return false;
        bool by_first = node_made(cluster, first, &ours);
        bool by_second = node_made(cluster, second, &ours);
        if (!store_mark_reproduced(store, ours.path, by_first && by_second, error))
            return false;
        if (!by_first || !by_second)
            buffer_format(&differences, "\nthis machine's '%s' is not what %s built", ours.path,
                          by_first ? second : first);
    }
    if (differences.length == 0) {
        report(cluster->context.reporter, REPORT_NOTICE, "%s and %s built the same bits from '%s'",
               first, second, attrs->path);
        return true;
    }
    error_set(error, "'%s' is not reproducible%s", attrs->path, buffer_text(&differences));
    error_hint(error, "--rebuild with --builders '' compares it with a build on this machine");
    return build_failure(error, BUILD_NOT_REPRODUCED);
}

/* With `anywhere`, rebuilds those whose node is unknown; without, each on another node. */
static bool rebuild_on_nodes(struct cluster *cluster, const struct build_plan *plan, bool anywhere,
                             struct error *error)
{
    AUTO_BATCH batch = {.cluster = cluster, .again = true};
    VECTOR_EACH (job, &plan->jobs) {
        const char *node = map_get(&cluster->outcomes, (*job)->attrs.path);
        if (!needs_network(*job) && anywhere == !node)
            batch_add_rebuild(&batch, *job, node);
    }
    if (!run_batch(cluster, &batch, NULL, error))
        return false;
    VECTOR_EACH (item, &batch.assignments) {
        if (anywhere || (*item)->state != ASSIGNMENT_DONE || judge_rebuild(cluster, *item, error))
            continue;
        if (cluster->context.settings->keep_going && error->exit_status)
            report_error(cluster->context.reporter, REPORT_ERROR, error);
        if (!tolerate(cluster, error))
            return false;
    }
    return true;
}

static bool rebuild_all(struct cluster *cluster, const struct derived_paths *wanted,
                        struct error *error)
{
    AUTO_PLAN plan = {0};
    AUTO_DERIVED_PATHS prerequisites = {0}, downloads = {0};
    if (!plan_again(&cluster->context, wanted, &plan, &prerequisites, error))
        return false;
    VECTOR_EACH (job, &plan.jobs) {
        want(&prerequisites, (*job)->attrs.path, true);
        if (needs_network(*job))
            want(&downloads, (*job)->attrs.path, true);
    }
    if (!build_all(cluster, &prerequisites, error) ||
        !build_here(cluster, &downloads, true, error) ||
        !rebuild_on_nodes(cluster, &plan, true, error) ||
        !rebuild_on_nodes(cluster, &plan, false, error))
        return false;
    if (cluster->failures == 0)
        return true;
    error_set(error, "not everything was reproduced");
    return build_failure(error, cluster->exit_status);
}

bool cluster_realise(const struct build_context *context, const struct derived_paths *wanted,
                     struct error *error)
{
    CLEANUP(cluster_free) struct cluster cluster = {0};
    return cluster_open(context, &cluster, error) && build_all(&cluster, wanted, error);
}

bool cluster_realise_again(const struct build_context *context, const struct derived_paths *wanted,
                           struct error *error)
{
    CLEANUP(cluster_free) struct cluster cluster = {0};
    return cluster_open(context, &cluster, error) && build_all(&cluster, wanted, error) &&
           rebuild_all(&cluster, wanted, error);
}
