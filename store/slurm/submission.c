#include "store/slurm/submission.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "store/fetch/fetcher.h"
#include "store/realise/system_features.h"
#include "store/slurm/control.h"
#include "store/slurm/protocol.h"
#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"

/* Slurm checks the value. It is a single argument, so it cannot become another option. */
static bool add_resource(struct strings *options, const struct derivation_attrs *attrs,
                         const char *attribute, const char *option)
{
    const json_t *number = json_object_get(attrs->structured, attribute);
    const char *text = derivation_attrs_text(attrs, attribute);
    if (json_is_integer(number))
        strings_add_owned(
            options, text_format("%s%" JSON_INTEGER_FORMAT, option, json_integer_value(number)));
    else if (text)
        strings_add_owned(options, text_format("%s%s", option, text));
    return text || json_is_integer(number);
}

/* The features that kiln does not know become constraints, which the node then takes as given. */
static bool add_resources(const struct build_settings *settings,
                          const struct derivation_attrs *attrs, struct strings *options,
                          struct strings *constraints, struct error *error)
{
    if (!add_resource(options, attrs, "requiredCores", "--cpus-per-task=") && settings->cores)
        strings_add_owned(options, text_format("--cpus-per-task=%u", settings->cores));
    add_resource(options, attrs, "requiredMemory", "--mem=");
    add_resource(options, attrs, "requiredMinutes", "--time=");
    if (system_features_wants_gpu(attrs) &&
        !add_resource(options, attrs, "requiredGpus", "--gres=gpu:"))
        strings_add(options, "--gres=gpu:1");

    AUTO_STRINGS features = {0};
    if (!derivation_attrs_list(attrs, "requiredSystemFeatures", &features, error))
        return false;
    VECTOR_EACH (feature, &features)
        if (!system_features_is_known(*feature))
            strings_add(constraints, *feature);
    AUTO_FREE char *all = strings_join(constraints, "&");
    if (constraints->count)
        strings_add_owned(options, text_format("--constraint=%s", all));
    return true;
}

/* Of an option that is given twice, the last counts. But of these, sbatch refuses two together. */
static bool is_overridden(const char *option, const struct strings *resources)
{
    static const char *const rivals[][2] = {
        {"--mem=", "--mem-per-"},
        {"--cpus-per-task=", "--cpus-per-gpu="},
        {"--gres=", "--gpus"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(rivals); i++)
        VECTOR_EACH (resource, resources)
            if (text_starts_with(*resource, rivals[i][0]) && text_starts_with(option, rivals[i][1]))
                return true;
    return false;
}

static void add_dependencies(const struct assignment *assignment, struct strings *options)
{
    AUTO_BUFFER ids = {0};
    VECTOR_EACH (need, &assignment->needs)
        if ((*need)->state == ASSIGNMENT_SUBMITTED)
            buffer_format(&ids, ":%" PRIu64, (*need)->id);
    if (ids.length)
        strings_add_owned(options, text_format("--dependency=afterok%s", buffer_text(&ids)));
}

/* What a job takes from the cache: its derivations, and the inputs that it does not make. */
static json_t *list_supplies(const struct assignment *assignment)
{
    AUTO_STRINGS supplies = {0};
    AUTO_MAP made = {0};
    VECTOR_EACH (job, &assignment->jobs) {
        strings_add(&supplies, (*job)->attrs.path);
        VECTOR_EACH (input, &(*job)->inputs)
            if (!map_has(&made, *input))
                strings_add(&supplies, *input);
        VECTOR_EACH (output, &(*job)->attrs.derivation.outputs)
            map_add(&made, output->path);
    }
    strings_make_set(&supplies);
    return json_from_strings(&supplies);
}

static bool write_order(const struct slurm_batch *batch, const struct assignment *assignment,
                        const struct strings *features, const char *file, struct error *error)
{
    const struct cluster *cluster = batch->cluster;
    const struct build_settings *settings = cluster->context.settings;
    const struct fetch_settings *fetch = fetcher_settings(cluster->context.fetcher);
    json_t *derivations = json_array();
    VECTOR_EACH (job, &assignment->jobs)
        json_array_append_new(derivations, json_string((*job)->attrs.path));
    AUTO_FREE char *directory = getcwd(NULL, 0);
    AUTO_JSON *order = json_pack(
        "{si, so, so, sI, sb, ss, ss, ss?, ss, ss?, ss?, so, so, so, so, sb, sb, sb, sb, sb, si, "
        "sI, sI, sI, si, si}",
        /* clang-format off */
        "version", ORDER_VERSION,
        "derivations", derivations,
        "supplies", list_supplies(assignment),
        "file-lag", (json_int_t)cluster->address.lag_seconds,
        "again", batch->again,
        "cache", cluster->address.cache,
        "node-store", cluster->address.node_store,
        "build-dir", settings->build_dir,
        "directory", directory ? directory : "/",
        "netrc-file", fetch->netrc_file,
        "ssl-cert-file", fetch->ssl_cert_file,
        "system-features", json_from_strings(features),
        "driver-path", json_from_strings(&settings->driver_path),
        "secret-key-files", json_from_strings(&cluster->caches.secret_key_files),
        "trusted-public-keys", json_from_strings(&cluster->caches.trusted_public_keys),
        "require-sigs", cluster->caches.require_signatures,
        "sign-unsandboxed", cluster->caches.sign_unsandboxed,
        "keep-failed", settings->keep_failed,
        "vary-clock", settings->vary_clock,
        "vary-sandbox", settings->vary_sandbox,
        "sandbox-kind", settings->sandbox_choice,
        "timeout", (json_int_t)settings->timeout,
        "max-silent-time", (json_int_t)settings->max_silent_time,
        "max-build-log-size", (json_int_t)settings->max_build_log_size,
        "log-lines", settings->log_lines,
        "max-substitution-jobs", settings->max_substitution_jobs);
    /* clang-format on */
    if (!order)
        return error_set(error, "the names of the cache and of the folders must be UTF-8");
    AUTO_FREE char *text = json_dumps(order, JSON_COMPACT);
    return file_replace(AT_FDCWD, file, slice_of(text), S_IRUSR | S_IWUSR, false, error);
}

static void explain_refusal(const struct assignment *assignment, struct error *error)
{
    if (strstr(error->message, "unrecognized option"))
        error_hint(error,
                   "unknown parameters go to sbatch; inside the cache's URL, write & as %%26");
    else if (assignment->avoid)
        error_hint(error, "--rebuild needs a second node that can run it, besides '%s'",
                   assignment->avoid);
    error_context(error, "Slurm does not take '%s'", assignment->jobs.items[0]->attrs.path);
}

bool submission_send(const struct slurm_batch *batch, struct assignment *assignment,
                     struct error *error)
{
    const struct slurm_address *address = &batch->cluster->address;
    AUTO_STRINGS options = {0};
    AUTO_STRINGS features = {0};
    AUTO_STRINGS resources = {0};
    if (!add_resources(batch->cluster->context.settings, &assignment->jobs.items[0]->attrs,
                       &resources, &features, error))
        return false;
    VECTOR_EACH (option, &address->options)
        if (!is_overridden(*option, &resources))
            strings_add(&options, *option);
    strings_add_all(&options, &resources);
    /* kiln retries by itself, since many sites turn requeueing off, and it has no limit. */
    strings_add_words(&options,
                      SLICE("--nodes=1 --ntasks=1 --no-requeue --kill-on-invalid-dep=yes"));
    strings_add_owned(&options, text_format("--job-name=%s", assignment->name));
    strings_add_owned(&options, text_format("--chdir=%s", address->spool));
    strings_add_owned(&options, text_format("--output=%s.%%j.log", assignment->name));
    add_dependencies(assignment, &options);
    if (assignment->avoid) {
        const char *others = "";
        VECTOR_EACH (option, &address->options)
            if (text_starts_with(*option, "--exclude="))
                others = strchr(*option, '=') + 1;
        strings_add_owned(&options, text_format("--exclude=%s%s%s", assignment->avoid,
                                                *others ? "," : "", others));
    }

    AUTO_FREE char *order = batch_order_path(batch, assignment);
    AUTO_FREE char *quoted_program = text_shell_quote(address->program);
    AUTO_FREE char *quoted_order = text_shell_quote(order);
    AUTO_FREE char *script =
        text_format("#!/bin/sh\nexec %s slurm work %s\n", quoted_program, quoted_order);
    if (!write_order(batch, assignment, &features, order, error))
        return false;
    if (slurm_submit(&options, script, &assignment->id, error))
        return true;
    if (error->system_code != EAGAIN)
        explain_refusal(assignment, error);
    return false;
}
