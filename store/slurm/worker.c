#include "store/slurm/worker.h"

#include <stdio.h>
#include <unistd.h>

#include "store/cache/publish.h"
#include "store/cache/substituter.h"
#include "store/local/settings.h"
#include "store/realise/realise.h"
#include "store/slurm/file_lag.h"
#include "store/slurm/protocol.h"
#include "store/util/file.h"
#include "store/util/interrupt.h"
#include "store/util/path.h"
#include "store/util/text.h"

/* One call, so that the lines of threads do not mix. */
static void emit(const char *mark, struct slice text)
{
    printf("%s%.*s\n", mark, SLICE_PRINT(text));
}

static void emit_json(const char *mark, json_t *taken)
{
    AUTO_JSON *value = taken;
    AUTO_FREE char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
    emit(mark, slice_of(text));
}

/* A build's log, and so a message that quotes it, need not be UTF-8. */
static json_t *encode(const char *text)
{
    AUTO_FREE char *copy = text_copy(text);
    json_t *string = json_string(copy);
    for (char *byte = copy; !string && byte && *byte; byte++)
        if (*byte & 0x80)
            *byte = '?';
    return string ? string : json_string(copy);
}

static void relay_message(struct reporter *reporter, enum report_level level, const char *text)
{
    (void)reporter;
    if (level != REPORT_DETAIL)
        emit_json(level == REPORT_NOTICE ? EVENT_NOTICE : EVENT_WARNING, encode(text));
}

static void ignore_expectation(struct reporter *reporter, enum activity_kind kind, int64_t count)
{
    (void)reporter, (void)kind, (void)count;
}

static struct activity *relay_start(struct reporter *reporter, enum activity_kind kind,
                                    const char *subject)
{
    if (kind != ACTIVITY_BUILD)
        return NULL;
    emit(EVENT_BUILDING, slice_of(subject));
    struct activity *activity = NEW(struct activity);
    activity->reporter = reporter;
    return activity;
}

static void ignore_progress(struct activity *activity, uint64_t done, uint64_t expected)
{
    (void)activity, (void)done, (void)expected;
}

static void relay_line(struct activity *activity, struct slice line)
{
    (void)activity;
    emit(EVENT_LOG, line);
}

static void end_activity(struct activity *activity, bool succeeded)
{
    (void)succeeded;
    free(activity);
}

struct order {
    json_t *json;
    const char *cache, *node_store, *directory; /* these borrow from `json` */
    bool again;
    struct strings derivations;
    struct build_settings build;
    struct cache_settings caches;
};

static void order_free(struct order *order)
{
    json_decref(order->json);
    strings_free(&order->derivations);
    strings_free(&order->build.system_features);
    strings_free(&order->build.driver_path);
    strings_free(&order->caches.secret_key_files);
    strings_free(&order->caches.trusted_public_keys);
}

static uint64_t number_at(const json_t *object, const char *key)
{
    return (uint64_t)json_integer_value(json_object_get(object, key));
}

static bool flag_at(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

static bool order_read(const char *file, struct order *order, struct error *error)
{
    AUTO_BUFFER text = {0};
    if (!file_lag_await_file(file, FILE_LAG_SECONDS, error) ||
        !file_read(AT_FDCWD, file, ORDER_SIZE_LIMIT, &text, error) ||
        !json_parse(buffer_slice(&text), file, &order->json, error))
        return false;
    const json_t *json = order->json;
    if (number_at(json, "version") != ORDER_VERSION)
        return error_set(error, "'%s' was written by another version of kiln than the node's",
                         file);
    uint64_t cores = 1;
    slice_to_unsigned(slice_of(getenv("SLURM_CPUS_PER_TASK") ?: "1"), &cores);
    order->build = (struct build_settings){
        .max_jobs = 1,
        .cores = cores,
        .max_substitution_jobs = number_at(json, "max-substitution-jobs"),
        .keep_failed = flag_at(json, "keep-failed"),
        .sandbox = true,
        .sandbox_choice = (enum sandbox_choice)number_at(json, "sandbox-kind"),
        .vary_sandbox = flag_at(json, "vary-sandbox"),
        .vary_clock = flag_at(json, "vary-clock"),
        .timeout = number_at(json, "timeout"),
        .max_silent_time = number_at(json, "max-silent-time"),
        .max_build_log_size = number_at(json, "max-build-log-size"),
        .log_lines = number_at(json, "log-lines"),
        .build_dir = (char *)json_text_at(json, "build-dir"), /* borrowed */
    };
    order->caches = (struct cache_settings){.signatures_needed = 1,
                                            .sign_unsandboxed = flag_at(json, "sign-unsandboxed"),
                                            .require_signatures = flag_at(json, "require-sigs")};
    order->again = flag_at(json, "again");
    order->cache = json_text_at(json, "cache");
    order->node_store = json_text_at(json, "node-store");
    order->directory = json_text_at(json, "directory");
    const struct {
        const char *key;
        struct strings *list;
    } lists[] = {
        {"derivations", &order->derivations},
        {"system-features", &order->build.system_features},
        {"driver-path", &order->build.driver_path},
        {"secret-key-files", &order->caches.secret_key_files},
        {"trusted-public-keys", &order->caches.trusted_public_keys},
    };
    bool whole = order->cache && order->node_store && order->directory;
    for (size_t i = 0; i < ARRAY_LENGTH(lists); i++)
        whole &= json_to_strings(json_object_get(json, lists[i].key), lists[i].list);
    return whole || error_set(error, "'%s' is not an order", file);
}

/* Whatever that store holds gets signed, and it is usually in /tmp: nobody else may have made it.
 */
static bool claim_folder(const char *folder, struct error *error)
{
    return directory_claim(folder, error) ||
           error_hint(error, "choose another with the parameter node-store");
}

static bool emit_outputs(struct store *store, const struct strings *outputs, struct error *error)
{
    VECTOR_EACH (output, outputs) {
        AUTO_PATH_INFO info = {0};
        if (!store_query(store, *output, &info, NULL, error))
            return false;
        AUTO_FREE char *fingerprint = path_info_fingerprint(&info);
        emit(EVENT_OUTPUT, slice_of(fingerprint));
    }
    return true;
}

/* Published without a signature, they would be of no use to the next job or to the client. */
static bool check_signable(const struct publication *publication, const struct strings *outputs,
                           struct error *error)
{
    const struct cache_settings *caches = publication->settings;
    if (caches->sign_unsandboxed || !caches->require_signatures ||
        publication->cache->address.trusted)
        return true;
    VECTOR_EACH (output, outputs) {
        AUTO_PATH_INFO info = {0};
        if (!store_query(publication->store, *output, &info, NULL, error))
            return false;
        if (info.unsandboxed) {
            error_set(error, "'%s' is not signed: this node has neither namespaces nor Landlock",
                      *output);
            return error_hint(error, "if you trust what you build, pass --sign-unsandboxed");
        }
    }
    return true;
}

static bool build(const struct build_context *context, const struct publication *publication,
                  const char *derivation, bool again, struct error *error)
{
    struct derived_path path;
    AUTO_DERIVED_PATHS wanted = {0};
    AUTO_FREE char *text = text_format("%s^*", derivation);
    if (!derived_path_parse(slice_of(text), &path, error))
        return false;
    VECTOR_PUSH(&wanted, path);
    AUTO_DERIVATION_ATTRS attrs = {0};
    AUTO_STRINGS outputs = {0};
    return (again ? realise_again : realise)(context, &wanted, error) &&
           derivation_attrs_load(context->store, derivation, &attrs, error) &&
           derivation_attrs_output_paths(&attrs, NULL, &outputs, error) &&
           (again || (check_signable(publication, &outputs, error) &&
                      publish(publication, &outputs, error))) &&
           emit_outputs(context->store, &outputs, error);
}

static bool work(const char *file, const char *node, const struct fetch_settings *fetch_settings,
                 struct error *error)
{
    CLEANUP(order_free) struct order order = {0};
    if (!order_read(file, &order, error) || !claim_folder(order.node_store, error))
        return false;
    /* Relative names of keys and caches start where the client ran, if the node can see that. */
    if (chdir(order.directory) != 0 && chdir("/") != 0)
        return error_system(error, "cannot enter '/'");

    struct reporter relay = {relay_message, ignore_expectation, relay_start,   ignore_progress,
                             relay_line,    end_activity,       .saving = NULL};
    AUTO_FREE char *root = path_join(order.node_store, node);
    AUTO_STORE *store = NULL;
    if (!store_open(&(struct store_settings){.root = root}, &relay, &store, error))
        return false;
    struct fetch_settings fetch = *fetch_settings; /* borrowed */
    fetch.netrc_file = (char *)json_text_at(order.json, "netrc-file") ?: fetch.netrc_file;
    fetch.ssl_cert_file = (char *)json_text_at(order.json, "ssl-cert-file") ?: fetch.ssl_cert_file;
    AUTO_FETCHER *fetcher = fetcher_open(&fetch, &relay);
    AUTO_SUBSTITUTER *substituter = substituter_open(&order.caches, store, fetcher, &relay);
    AUTO_CACHE *cache = NULL;
    if (!substituter_insist_on(substituter, order.cache, error) ||
        !cache_open(order.cache, fetcher, &relay, &cache, error) ||
        !cache_connect(cache, false, error))
        return false;
    /* Were an input to seem missing, this node would build it a second time. */
    AUTO_STRINGS supplies = {0};
    json_to_strings(json_object_get(order.json, "supplies"), &supplies);
    if (!file_lag_await_paths(cache, &supplies, number_at(order.json, "file-lag"), error))
        return false;
    struct build_context context = {
        store, fetcher, substituter, &relay, &order.build, .caches = &order.caches, .shared = true};
    struct publication publication = {store, cache, &order.caches,
                                      .width = order.build.max_substitution_jobs};
    VECTOR_EACH (derivation, &order.derivations) {
        if (!build(&context, &publication, *derivation, order.again, error))
            return false;
        emit(EVENT_DONE, slice_of(*derivation));
    }
    return true;
}

bool slurm_work(const char *file, const struct fetch_settings *fetch_settings, struct error *error)
{
    const char *node = getenv("SLURMD_NODENAME");
    if (!node) {
        error_set(error, "this command is for Slurm's jobs to run");
        return error_hint(error, "use 'kiln build --builders slurm://...'");
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    emit(EVENT_NODE, slice_of(node));
    if (work(file, node, fetch_settings, error))
        return true;
    /* A signal is no failure of the build; Slurm knows why it sent one. */
    if (!interrupt_signal())
        emit_json(EVENT_FAILED,
                  json_pack("{so, so*, si}", "message", encode(error->message), "hint",
                            encode(error->hint), "status", error->exit_status));
    return false;
}
