/* conda channels, through a dry run of micromamba. It has no notion of a preferred version, so the
 * previous packages are given as pins, and fewer of them if the requests cannot be met that way. */
#include <time.h>

#include "src/project/solver/solver_run.h"
#include "src/project/version.h"
#include "store/fetch/url.h"
#include "store/util/map.h"
#include "store/util/path.h"
#include "store/util/text.h"
#include "store/util/thread.h"

/* conda-forge rebuilds what it maintains, so a build younger than this is not left behind. */
enum { RECENT_SECONDS = 365 * 24 * 60 * 60 };

enum hold { HOLD_BUILDS, HOLD_REQUESTED_VERSIONS, HOLD_NOTHING };

struct conda_run {
    struct solver_run *run;
    json_t *channels;         /* in order of priority: `{name, url}` */
    json_t *addresses;        /* a list of one for each name */
    json_t *reply;            /* micromamba's latest */
    enum hold hold;           /* what that was given */
    struct strings new_names; /* the requested packages that cannot stay as they were */
    json_t *versions;         /* of some of those */
};

static void conda_run_free(struct conda_run *conda)
{
    json_decref(conda->channels);
    json_decref(conda->addresses);
    json_decref(conda->reply);
    json_decref(conda->versions);
    strings_free(&conda->new_names);
}

/* The machine that packages are chosen for is the same everywhere. */
static bool prepare(struct conda_run *conda, struct error *error)
{
    struct solver_run *run = conda->run;
    const json_t *input = run->solve->input;
    strings_add_owned(&run->variables,
                      text_format("CONDA_OVERRIDE_GLIBC=2.%u", solver_run_glibc(run)));
    strings_add(&run->variables, "CONDA_OVERRIDE_LINUX=4.18");
    strings_add(&run->variables, "CONDA_OVERRIDE_ARCHSPEC=x86_64");
    strings_add_owned(&run->variables, text_format("CONDA_OVERRIDE_CUDA=%s",
                                                   json_text_at(input, "cudaDriver") ?: ""));
    strings_add_owned(&run->variables, text_format("CONDA_PKGS_DIRS=%s/pkgs", run->cache));

    conda->channels = json_incref(json_object_get(input, "channels"))
                          ?: json_pack("[{ss}]", "name", "conda-forge");
    conda->addresses = json_object();
    conda->versions = json_object();
    JSON_EACH (channel, conda->channels) {
        AUTO_STRINGS addresses = {0};
        const char *name = json_text_at(channel, "name"), *url = json_text_at(channel, "url");
        if (url && *url != '/' && !strstr(url, "://"))
            return error_set(error, "the channel '%s' needs a URL or an absolute path", name);
        if (json_object_get(conda->addresses, name))
            return error_set(error, "two channels have the name '%s'", name);
        if (!solver_run_locate_source(run, channel, &addresses, error))
            return false;
        json_object_set_new(conda->addresses, name, json_pack("[s]", addresses.items[0]));
    }
    VECTOR_EACH (request, &run->requests) {
        struct slice channel = request_channel(*request);
        if (channel.length && !json_object_getn(conda->addresses, channel.data, channel.length)) {
            error_set(error,
                      "'%s' does not name a conda-forge package, nor one of the project's channels",
                      *request);
            return error_hint(error,
                              "'kiln add --channel %.*s' or 'requests.channels' adds the channel",
                              SLICE_PRINT(channel));
        }
    }
    return true;
}

/* Adds `roots` and what they depend on, without going through any of the set `barriers`. */
static void find_reachable(const json_t *packages, const struct strings *roots,
                           const struct strings *barriers, struct map *reached)
{
    VECTOR_EACH (name, roots)
        map_add(reached, *name);
    for (size_t i = 0; i < reached->count; i++) {
        AUTO_STRINGS depends = {0};
        json_to_strings(JSON_AT(packages, reached->items[i].key, "depends"), &depends);
        VECTOR_EACH (name, &depends)
            if (!strings_set_has(barriers, *name))
                map_add(reached, *name);
    }
}

/* micromamba adds pip to any Python, and pip's own needs would then hold back wheels. */
static void drop_unneeded(const struct solver_run *run, json_t *packages)
{
    AUTO_MAP needed = {0};
    find_reachable(packages, &run->requested, &(struct strings){0}, &needed);
    const char *name;
    json_t *package;
    void *next;
    json_object_foreach_safe (packages, next, name, package) {
        if (!map_has(&needed, name))
            json_object_del(packages, name);
    }
}

/* From NAME-VERSION-BUILD.EXTENSION. */
static char *build_of(const json_t *package)
{
    const char *url = json_text_at(package, "url") ?: "";
    AUTO_FREE char *file = url_decode((struct slice){url, strcspn(url, "?")});
    struct slice build = slice_of(strrchr(file, '-') ? strrchr(file, '-') + 1 : "*");
    if (!slice_skip_suffix(&build, ".conda"))
        slice_skip_suffix(&build, ".tar.bz2");
    return slice_copy(build);
}

static void find_new_names(struct conda_run *conda)
{
    const struct solve_request *solve = conda->run->solve;
    VECTOR_EACH (request, &conda->run->requests) {
        AUTO_FREE char *name = request_name(REGISTRY_CONDA, *request);
        const char *version = json_text_at(json_object_get(solve->previous, name), "version");
        if (!version || strings_set_has(&solve->updated, name) ||
            version_is_excluded(version, REGISTRY_CONDA,
                                request_constraint(REGISTRY_CONDA, *request)))
            strings_add(&conda->new_names, name);
    }
    strings_make_set(&conda->new_names);
}

static json_t *make_pins(const struct conda_run *conda, enum hold hold)
{
    const struct solve_request *solve = conda->run->solve;
    AUTO_MAP released = {0};
    find_reachable(solve->previous, &solve->updated, &conda->run->requested, &released);
    json_t *pins = json_array();
    JSON_EACH_MEMBER (name, package, solve->previous) {
        bool requested = strings_set_has(&conda->run->requested, name);
        if (hold == HOLD_NOTHING || map_has(&released, name) ||
            strings_set_has(&conda->new_names, name) || (hold != HOLD_BUILDS && !requested))
            continue;
        AUTO_FREE char *build = hold == HOLD_BUILDS ? build_of(package) : text_copy("*");
        json_array_append_new(
            pins, json_sprintf("%s ==%s %s", name, json_text_at(package, "version"), build));
    }
    return pins;
}

/* `command` ends in NULL. JSON is YAML, and quotes whatever an address holds. */
static bool run_micromamba(const struct conda_run *conda, const char *const *command,
                           enum hold hold, const struct strings *specifications, json_t **reply,
                           struct error *error)
{
    const struct solver_run *run = conda->run;
    const struct settings *settings = &run->solve->invocation->settings;
    json_t *channels = json_array();
    JSON_EACH_MEMBER (name, addresses, conda->addresses)
        json_array_extend(channels, addresses);
    AUTO_JSON *configuration = json_pack(
        "{so sO so sb sb ss* si}", "channels", channels, "custom_multichannels", conda->addresses,
        "pinned_packages", make_pins(conda, hold), "add_pip_as_python_dependency", false, "offline",
        settings->fetch.offline, "ssl_verify", run->certificates, "remote_max_retries",
        (int)settings->fetch.download_attempts);
    if (settings->fetch.connect_timeout)
        json_object_set_new(configuration, "remote_connect_timeout_secs",
                            json_integer((json_int_t)settings->fetch.connect_timeout));
    if (settings->cache.refresh) {
        json_object_set_new(configuration, "local_repodata_ttl", json_integer(0));
        json_object_set_new(configuration, "repodata_shards_ttl", json_integer(0));
    }
    AUTO_FREE char *text = json_dumps(configuration, 0);
    AUTO_FREE char *name = text_format("%s.yml", command[1]);
    AUTO_FREE char *file = NULL;
    if (!solver_run_write(run, name, slice_of(text ?: ""), &file, error))
        return false;
    AUTO_STRINGS more = {0};
    strings_add_words(&more, SLICE("--json --platform linux-64 --rc-file"));
    strings_add(&more, file);
    strings_add(&more, "--root-prefix");
    strings_add(&more, run->cache);
    strings_add_all(&more, specifications);
    AUTO_SOLVER_OUTPUT answer = {0};
    json_decref(TAKE(*reply));
    if (!solver_run_program(run, command, &more, &answer, error))
        return false;
    if (!json_parse(buffer_slice(&answer.output), "micromamba's answer", reply, error))
        return solver_run_unreachable(run, buffer_slice(&answer.stderr_text), error);
    json_object_set_new(*reply, "success", json_boolean(answer.status == 0));
    return true;
}

static bool succeeded(const json_t *reply)
{
    return json_is_true(json_object_get(reply, "success"));
}

/* `extra` is one more request, or NULL. */
static bool attempt(const struct conda_run *conda, enum hold hold, const char *extra,
                    json_t **reply, struct error *error)
{
    AUTO_FREE char *prefix = path_join(conda->run->scratch, "prefix");
    AUTO_STRINGS specifications = {0};
    bool has_choice = json_array_size(conda->channels) > 1;
    VECTOR_EACH (request, &conda->run->requests) {
        AUTO_FREE char *name = request_name(REGISTRY_CONDA, *request);
        struct slice channel = has_choice ? request_channel(*request) : SLICE("");
        strings_add_owned(&specifications,
                          text_format("%.*s%s%s%s", SLICE_PRINT(channel),
                                      channel.length ? "::" : "", name,
                                      request_constraint(REGISTRY_CONDA, *request)));
    }
    if (extra)
        strings_add(&specifications, extra);
    strings_make_set(&specifications);
    const char *command[] = {"micromamba", "create", "--dry-run", "--yes",
                             "--prefix",   prefix,   NULL};
    return run_micromamba(conda, command, hold, &specifications, reply, error);
}

static void read_log(const json_t *reply, struct buffer *text)
{
    JSON_EACH (entry, json_object_get(reply, "log_history")) {
        struct slice message = slice_of(json_text_at(entry, "message") ?: "");
        slice_skip_prefix(&message, "Could not solve for environment specs");
        if (message.length)
            buffer_format(text, "%.*s\n", SLICE_PRINT(message));
    }
}

static bool explain(const struct conda_run *conda, struct error *error)
{
    AUTO_BUFFER text = {0};
    read_log(conda->reply, &text);
    if (!json_object_get(conda->reply, "solver_problems") &&
        !strstr(buffer_text(&text), "Error parsing"))
        return solver_run_unreachable(conda->run, buffer_slice(&text), error);
    solver_run_conflict(conda->run, buffer_slice(&text), error);
    VECTOR_EACH (request, &conda->run->requests) {
        AUTO_FREE char *name = request_name(REGISTRY_CONDA, *request);
        AUTO_FREE char *phrase = text_format(" %s ", name);
        const char *mention = strstr(buffer_text(&text), phrase);
        const char *absent = mention ? strstr(mention, "does not exist") : NULL;
        if (absent && absent < strchrnul(mention, '\n'))
            return error_hint(
                error,
                "conda's names can differ from Python's: try 'kiln add --pypi \"%s\"', "
                "or 'kiln search --conda %s'",
                *request, name);
    }
    if (strstr(buffer_text(&text), "__cuda"))
        error_hint(error, "__cuda is the CUDA version that the driver supports: state the oldest "
                          "that you need in requests, as in cudaDriver = \"12.4\";");
    else if (strstr(buffer_text(&text), "__glibc"))
        error_hint(error, "__glibc is the C library of your oldest host: state it in requests, as "
                          "in glibc = \"2.34\";");
    return false;
}

static bool search(const struct conda_run *conda, const struct strings *names, json_t *versions,
                   struct error *error)
{
    AUTO_JSON *reply = NULL;
    if (!run_micromamba(conda, (const char *[]){"micromamba", "search", NULL}, HOLD_NOTHING, names,
                        &reply, error))
        return false;
    JSON_EACH (record, JSON_AT(reply, "result", "pkgs"))
        json_array_append(json_array_at(versions, json_text_at(record, "name") ?: ""),
                          json_object_get(record, "version"));
    AUTO_BUFFER text = {0};
    read_log(reply, &text);
    return json_object_get(reply, "result") ||
           solver_run_unreachable(conda->run, buffer_slice(&text), error);
}

bool list_conda(struct solver_run *run, const struct strings *names, json_t *versions,
                struct error *error)
{
    CLEANUP(conda_run_free) struct conda_run conda = {.run = run};
    return prepare(&conda, error) && search(&conda, names, versions, error);
}

/* The channel whose address is the longest start of the record's. */
static const json_t *channel_of(const struct conda_run *conda, const json_t *record)
{
    const json_t *best =
        json_array_size(conda->channels) == 1 ? json_array_get(conda->channels, 0) : NULL;
    size_t best_length = 0;
    AUTO_FREE char *redacted = url_redact(json_text_at(record, "url") ?: "");
    AUTO_FREE char *url = url_decode(slice_of(redacted));
    JSON_EACH (channel, conda->channels) {
        const json_t *addresses = json_object_get(conda->addresses, json_text_at(channel, "name"));
        AUTO_FREE char *shown = url_redact(json_string_value(json_array_get(addresses, 0)));
        AUTO_FREE char *address = url_decode(slice_of(shown));
        if (text_starts_with(url, address) && strlen(address) > best_length) {
            best = channel;
            best_length = strlen(address);
        }
    }
    return best;
}

static bool add_package(const struct conda_run *conda, const json_t *record, json_t *packages,
                        struct error *error)
{
    struct strings depends = {0};
    JSON_EACH (need, json_object_get(record, "depends"))
        if (!text_starts_with(json_string_value(need) ?: "__", "__"))
            strings_add_owned(&depends, request_name(REGISTRY_CONDA, json_string_value(need)));
    const char *folder = json_text_at(record, "subdir"), *file = json_text_at(record, "fn");
    const json_t *channel = channel_of(conda, record);
    AUTO_FREE char *path = folder && file ? text_format("%s/%s", folder, file) : NULL;
    AUTO_FREE char *url = path && channel ? solver_run_source_url(conda->run, channel, path) : NULL;
    return solver_run_add(conda->run, packages,
                          (struct locked_package){json_text_at(record, "name"),
                                                  json_text_at(record, "version"), url,
                                                  json_text_at(record, "sha256"),
                                                  json_text_at(record, "license"), depends},
                          error);
}

/* Beside the solving, a second task looks up how far the pins may be holding new requests back. */
static bool solve_or_search(void *context, size_t task, struct error *error)
{
    struct conda_run *conda = context;
    AUTO_ERROR ignored = {0};
    if (task == 1) {
        search(conda, &conda->new_names, conda->versions, &ignored);
        return true;
    }
    for (;; conda->hold++) {
        if (!attempt(conda, conda->hold, NULL, &conda->reply, error))
            return false;
        if (succeeded(conda->reply))
            return true;
        if (conda->hold == HOLD_NOTHING || !json_object_get(conda->reply, "solver_problems"))
            return explain(conda, error);
    }
}

/* The newest version that every request for the package allows, or NULL. */
static const char *newest_allowed(const struct conda_run *conda, const char *name)
{
    json_t *versions = json_object_get(conda->versions, name);
    VECTOR_EACH (request, &conda->run->requests) {
        AUTO_FREE char *requested = request_name(REGISTRY_CONDA, *request);
        for (size_t i = text_equal(requested, name) ? json_array_size(versions) : 0; i-- > 0;)
            if (version_is_excluded(json_string_value(json_array_get(versions, i)) ?: "",
                                    REGISTRY_CONDA, request_constraint(REGISTRY_CONDA, *request)))
                json_array_remove(versions, i);
    }
    return version_newest(versions, REGISTRY_CONDA, "");
}

/* Names the chosen packages that rule a version out, which takes no second solve. */
static void blame_dependents(const struct conda_run *conda, const char *name, const char *newest,
                             struct buffer *explanation)
{
    JSON_EACH (record, JSON_AT(conda->reply, "actions", "LINK")) {
        AUTO_STRINGS bounds = {0};
        json_to_strings(json_object_get(record, "depends"), &bounds);
        json_to_strings(json_object_get(record, "constrains"), &bounds);
        VECTOR_EACH (bound, &bounds) {
            AUTO_FREE char *bounded = request_name(REGISTRY_CONDA, *bound);
            if (text_equal(bounded, name) &&
                version_is_excluded(newest, REGISTRY_CONDA,
                                    request_constraint(REGISTRY_CONDA, *bound)))
                buffer_format(explanation, "%s %s needs %s\n", json_text_at(record, "name") ?: "",
                              json_text_at(record, "version") ?: "", *bound);
        }
    }
}

/* It is only advice, so failures here are passed over. */
static void report_laggards(struct conda_run *conda, const json_t *packages)
{
    AUTO_STRINGS old = {0};
    AUTO_ERROR ignored = {0};
    JSON_EACH (record, JSON_AT(conda->reply, "actions", "LINK")) {
        const char *name = json_text_at(record, "name");
        if (strings_set_has(&conda->new_names, name) && !json_object_get(conda->versions, name) &&
            json_integer_value(json_object_get(record, "timestamp")) < time(NULL) - RECENT_SECONDS)
            strings_add(&old, name);
    }
    if (old.count)
        search(conda, &old, conda->versions, &ignored);
    VECTOR_EACH (requested, &conda->run->requested) {
        const char *name = *requested, *newest = newest_allowed(conda, name);
        const char *version = json_text_at(json_object_get(packages, name), "version");
        if (!version || !newest || !version_is_far_behind(version, newest))
            continue;
        AUTO_FREE char *wish = text_format("%s>=%s", name, newest);
        AUTO_JSON *reply = NULL;
        AUTO_BUFFER explanation = {0};
        blame_dependents(conda, name, newest, &explanation);
        if (!explanation.length && !attempt(conda, HOLD_NOTHING, wish, &reply, &ignored))
            return;
        if (reply && !succeeded(reply))
            read_log(reply, &explanation);
        solver_run_report_behind(conda->run, name, version, newest, buffer_slice(&explanation));
    }
}

bool solve_conda(struct solver_run *run, json_t *packages, struct error *error)
{
    bool is_held = json_object_size(run->solve->previous);
    CLEANUP(conda_run_free)
    struct conda_run conda = {run, .hold = is_held ? HOLD_BUILDS : HOLD_NOTHING};
    if (!prepare(&conda, error))
        return false;
    find_new_names(&conda);
    if (!parallel_each(is_held && conda.new_names.count ? 2 : 1, 2, solve_or_search, &conda, error))
        return false;
    JSON_EACH (record, JSON_AT(conda.reply, "actions", "LINK"))
        if (!add_package(&conda, record, packages, error))
            return false;
    drop_unneeded(run, packages);
    report_laggards(&conda, packages);
    return json_object_size(packages) > 0 || error_set(error, "micromamba chose no packages");
}
