/* pixi's manifest. Its environments are sums of features, and become `requests.environments`. */
#include "src/project/import/readers.h"
#include "store/util/path.h"
#include "store/util/text.h"

struct pixi_manifest {
    struct import *import;
    const char *path;
    char *folder;
    const json_t *root;      /* which is the default feature too */
    const json_t *workspace; /* the table of that name, or of its old one */
    const json_t *pyproject; /* may be NULL */
};

/* A feature's own tables, then those for our platform, weakest first. */
static json_t *merged_table(const json_t *feature, const char *key)
{
    static const char *const targets[] = {"unix", "linux", LOCK_PLATFORM};
    json_t *table = json_object();
    json_object_update(table, json_object_get(feature, key));
    for (size_t i = 0; i < ARRAY_LENGTH(targets); i++)
        json_object_update(table, JSON_AT(feature, "target", targets[i], key));
    return table;
}

static bool check_keys(const json_t *table, const char *known, const char *owner,
                       struct error *error)
{
    JSON_EACH_MEMBER (key, value, table) {
        AUTO_FREE char *word = text_format(" %s ", key);
        if (!strstr(known, word))
            return error_set(error, "kiln cannot honour '%s' of %s", key, owner);
    }
    return true;
}

static bool add_conda(const struct pixi_manifest *pixi, const char *name, const json_t *wish,
                      json_t *requests, struct error *error)
{
    const char *version = json_string_value(wish) ?: json_text_at(wish, "version") ?: "*";
    const char *build = json_text_at(wish, "build");
    AUTO_FREE char *channel = NULL;
    if (!check_keys(wish, " version build channel ", name, error) ||
        (json_text_at(wish, "channel") &&
         !import_channel(pixi->import, requests, json_text_at(wish, "channel"), &channel, error)))
        return false;
    bool is_named = channel && json_array_size(json_object_get(requests, "channels")) > 1;
    bool is_any = text_equal(version, "*") && !build;
    AUTO_FREE char *request =
        text_format("%s%s%s%s%s%s%s", is_named ? channel : "", is_named ? "::" : "", name,
                    is_any ? "" : " ", is_any ? "" : version, build ? " " : "", build ?: "");
    return import_request(requests, REGISTRY_CONDA, request, error);
}

static bool add_pypi(const struct pixi_manifest *pixi, const char *name, const json_t *wish,
                     json_t *requests, struct error *error)
{
    const char *version = json_string_value(wish) ?: json_text_at(wish, "version") ?: "*";
    const char *ref = json_text_at(wish, "rev") ?: json_text_at(wish, "tag") ?: json_text_at(wish, "branch");
    const char *git = json_text_at(wish, "git"), *inside = json_text_at(wish, "subdirectory");
    AUTO_FREE char *path = json_text_at(wish, "path")
                               ? import_path(pixi->import, pixi->folder, json_text_at(wish, "path"))
                               : NULL;
    json_t *index = NULL;
    if (!check_keys(
            wish,
            " version extras path editable git rev tag branch subdirectory url index env-markers ",
            name, error) ||
        (json_text_at(wish, "index") && !import_index(pixi->import, requests, pixi->folder,
                                                      json_text_at(wish, "index"), &index, error)))
        return false;
    if (index)
        import_append(json_array_at(index, "packages"), json_string(name));
    AUTO_STRINGS extras = {0};
    json_to_strings(json_object_get(wish, "extras"), &extras);
    if (path && text_equal(path, ".") && json_object_get(pixi->pyproject, "build-system")) {
        VECTOR_EACH (extra, &extras)
            import_append(json_array_at(requests, "extras"), json_string(*extra));
        return true;
    }
    AUTO_FREE char *joined = strings_join(&extras, ",");
    AUTO_BUFFER request = {0};
    buffer_format(&request, "%s%s",
                  path && json_is_true(json_object_get(wish, "editable")) ? "-e " : "",
                  path ?: name);
    if (extras.count)
        buffer_format(&request, "[%s]", joined);
    if (git)
        buffer_format(&request, " @ %s%s%s%s", text_starts_with(git, "git+") ? "" : "git+", git,
                      ref ? "@" : "", ref ?: "");
    else if (json_text_at(wish, "url"))
        buffer_format(&request, " @ %s", json_text_at(wish, "url"));
    else if (!text_equal(version, "*"))
        buffer_append_text(&request, version);
    if (inside)
        buffer_format(&request, "#subdirectory=%s", inside);
    if (json_text_at(wish, "env-markers"))
        buffer_format(&request, " ; %s", json_text_at(wish, "env-markers"));
    return import_request(requests, REGISTRY_PYPI, request.data, error);
}

static bool add_index(const struct pixi_manifest *pixi, const json_t *place, const char *property,
                      json_t *requests, struct error *error)
{
    const char *url = json_string_value(place) ?: json_text_at(place, "url") ?: json_text_at(place, "path");
    json_t *index = NULL;
    if (url && !import_index(pixi->import, requests, pixi->folder, url, &index, error))
        return false;
    if (index && property)
        json_object_set_new(index, property, json_true());
    return true;
}

static bool add_pypi_options(const struct pixi_manifest *pixi, const json_t *options,
                             json_t *requests, struct error *error)
{
    static const char *const renamed[][2] = {{"index-strategy", "index-strategy"},
                                             {"prerelease-mode", "prerelease"},
                                             {"no-build", "no-build"},
                                             {"no-binary", "no-binary"},
                                             {"no-build-isolation", "no-build-isolation"}};
    if (!check_keys(
            options,
            " index-url extra-index-urls find-links index-strategy prerelease-mode no-build "
            "no-binary no-build-isolation dependency-overrides skip-wheel-filename-check ",
            "pypi-options", error) ||
        !add_index(pixi, json_object_get(options, "index-url"), "default", requests, error))
        return false;
    JSON_EACH (place, json_object_get(options, "extra-index-urls"))
        if (!add_index(pixi, place, NULL, requests, error))
            return false;
    JSON_EACH (place, json_object_get(options, "find-links"))
        if (!add_index(pixi, place, "flat", requests, error))
            return false;
    for (size_t i = 0; i < ARRAY_LENGTH(renamed); i++) {
        json_t *value = json_object_get(options, renamed[i][0]);
        AUTO_FREE char *key =
            text_format("%s%s", renamed[i][1], json_is_array(value) ? "-package" : "");
        if (value)
            json_object_set(json_object_at(requests, "uv"), key, value);
    }
    AUTO_JSON *overrides = json_object();
    JSON_EACH_MEMBER (name, wish, json_object_get(options, "dependency-overrides"))
        if (!add_pypi(pixi, name, wish, overrides, error))
            return false;
    if (json_object_get(overrides, "pypi"))
        json_array_extend(json_array_at(json_object_at(requests, "uv"), "override-dependencies"),
                          json_object_get(overrides, "pypi"));
    return true;
}

static void add_system(const json_t *system, json_t *requests)
{
    const json_t *libc = json_object_get(system, "libc");
    const json_t *cuda = json_object_get(system, "cuda");
    const char *glibc = json_string_value(libc) ?: json_text_at(libc, "version") ?: json_text_at(system, "glibc");
    if (json_is_string(cuda) || json_is_integer(cuda))
        json_object_set_new(requests, "cudaDriver",
                            json_is_string(cuda) ? json_copy((json_t *)cuda)
                                                 : json_sprintf("%lld", json_integer_value(cuda)));
    if (glibc)
        json_object_set_new(requests, "glibc", json_string(glibc));
}

static bool add_channels(const struct pixi_manifest *pixi, const json_t *channels, json_t *requests,
                         struct error *error)
{
    JSON_EACH (channel, channels) {
        AUTO_FREE char *name = NULL;
        const char *given = json_string_value(channel) ?: json_text_at(channel, "channel") ?: "";
        if (!import_channel(pixi->import, requests, given, &name, error))
            return false;
    }
    return true;
}

/* What would make pixi choose other packages than micromamba does. */
static bool check_solving(const json_t *table, struct error *error)
{
    static const char *const settings[][2] = {
        {"channel-priority", "strict"},
        {"constraints"},
        {"dev"},
        {"exclude-newer"},
        {"pypi-exclude-newer"},
        {"solve-strategy", "highest"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(settings); i++) {
        const json_t *value = json_object_get(table, settings[i][0]);
        if (value && !text_equal(json_string_value(value) ?: "?", settings[i][1] ?: "")) {
            error_set(error, "kiln cannot honour '%s'", settings[i][0]);
            return error_hint(error, "take it out of the file while you run 'kiln init'");
        }
    }
    return true;
}

static bool add_feature(const struct pixi_manifest *pixi, const json_t *feature, json_t *requests,
                        struct error *error)
{
    static const char *const lists[] = {"dependencies", "host-dependencies", "build-dependencies"};
    for (size_t i = 0; i < ARRAY_LENGTH(lists); i++) {
        AUTO_JSON *table = merged_table(feature, lists[i]);
        JSON_EACH_MEMBER (name, wish, table)
            if (!add_conda(pixi, name, wish, requests, error))
                return false;
    }
    AUTO_JSON *table = merged_table(feature, "pypi-dependencies");
    JSON_EACH_MEMBER (name, wish, table)
        if (!add_pypi(pixi, name, wish, requests, error))
            return false;
    add_system(json_object_get(feature, "system-requirements"), requests);
    return check_solving(feature, error) &&
           add_pypi_options(pixi, json_object_get(feature, "pypi-options"), requests, error);
}

static const json_t *features_of(const json_t *environment)
{
    return json_is_array(environment) ? environment : json_object_get(environment, "features");
}

/* The workspace's table for our platform that goes by this name, or NULL. Unless it states a name,
 * that is like "linux-64-cuda-12-9". */
static const json_t *platform_named(const struct pixi_manifest *pixi, const char *name)
{
    JSON_EACH (platform, json_object_get(pixi->workspace, "platforms")) {
        AUTO_FREE char *usual =
            text_format(LOCK_PLATFORM "-cuda-%s", json_text_at(platform, "cuda") ?: "");
        for (char *dot = usual; (dot = strchr(dot, '.'));)
            *dot = '-';
        if (text_equal(json_text_at(platform, "platform") ?: "", LOCK_PLATFORM) &&
            text_equal(json_text_at(platform, "name") ?: usual, name))
            return platform;
    }
    return NULL;
}

/* Whether a workspace or a feature is for our platform. Unless that is listed plainly, the table
 * that describes it adds its needs to `requests`. */
static bool take_platform(const struct pixi_manifest *pixi, const json_t *table, json_t *requests)
{
    const json_t *platforms = json_object_get(table, "platforms"), *described = NULL;
    JSON_EACH (platform, platforms) {
        const char *name = json_string_value(platform);
        if (name && text_equal(name, LOCK_PLATFORM))
            return true;
        if (!described && name)
            described = platform_named(pixi, name);
        else if (!described && text_equal(json_text_at(platform, "platform") ?: "", LOCK_PLATFORM))
            described = platform;
    }
    add_system(described, requests);
    return described || json_array_size(platforms) == 0;
}

/* In a pyproject.toml, each extra and each group is a feature too. */
static bool add_named_feature(const struct pixi_manifest *pixi, const char *name, json_t *requests,
                              struct error *error)
{
    const json_t *feature = JSON_AT(pixi->root, "feature", name);
    const char *kind = JSON_AT(pixi->pyproject, "dependency-groups", name) ? "groups"
                       : JSON_AT(pixi->pyproject, "project", "optional-dependencies", name)
                           ? "extras"
                           : NULL;
    if (kind)
        import_append(json_array_at(requests, kind), json_string(name));
    return kind || feature ? add_feature(pixi, feature, requests, error)
                           : error_set(error, "there is no feature '%s'", name);
}

/* All the requests of one environment; NULL if it is for other platforms. */
static bool gather(const struct pixi_manifest *pixi, const json_t *environment, json_t **requests,
                   struct error *error)
{
    AUTO_JSON *all = json_object();
    AUTO_STRINGS features = {0};
    json_to_strings(features_of(environment), &features);
    if (!take_platform(pixi, pixi->workspace, all))
        return true;
    VECTOR_EACH (name, &features) {
        const json_t *feature = JSON_AT(pixi->root, "feature", *name);
        if (!take_platform(pixi, feature, all))
            return true;
        if (!add_channels(pixi, json_object_get(feature, "channels"), all, error))
            return false;
    }
    if (!add_channels(pixi, json_object_get(pixi->workspace, "channels"), all, error) ||
        !add_pypi_options(pixi, json_object_get(pixi->workspace, "pypi-options"), all, error))
        return false;
    if (!json_is_true(json_object_get(environment, "no-default-feature"))) {
        if (pixi->pyproject)
            json_array_at(all, "groups");
        if (!add_feature(pixi, pixi->root, all, error))
            return false;
    }
    VECTOR_EACH (name, &features)
        if (!add_named_feature(pixi, *name, all, error))
            return false;
    if (json_is_object(environment) && !add_feature(pixi, environment, all, error))
        return false;
    *requests = json_incref(all);
    return true;
}

static bool holds(const json_t *list, const json_t *item)
{
    JSON_EACH (present, list)
        if (json_equal(present, item))
            return true;
    return false;
}

/* Leaves what the environment adds to the default one. A package that it narrows keeps every
 * request. */
static void subtract(json_t *own, const json_t *base)
{
    JSON_EACH_MEMBER (key, value, base) {
        json_t *ours = json_object_get(own, key);
        bool is_packages = text_equal(key, "conda") || text_equal(key, "pypi");
        enum registry registry = text_equal(key, "conda") ? REGISTRY_CONDA : REGISTRY_PYPI;
        AUTO_JSON *added = json_array(), *kept = json_array();
        AUTO_STRINGS names = {0};
        JSON_EACH (item, ours)
            if (!holds(value, item))
                json_array_append(added, item);
        requests_names(is_packages ? added : NULL, registry, &names);
        JSON_EACH (item, is_packages ? ours : NULL) {
            AUTO_FREE char *name = request_name(registry, json_string_value(item));
            if (strings_set_has(&names, name))
                json_array_append(kept, item);
        }
        if (json_equal(ours, value))
            json_object_del(own, key);
        else if (is_packages || text_equal(key, "indexes"))
            json_object_set(own, key, is_packages ? kept : added);
    }
}

static void add_task(const struct pixi_manifest *pixi, const char *name, const json_t *task,
                     const char *environment)
{
    const json_t *command = json_is_string(task) ? task : json_object_get(task, "cmd");
    AUTO_BUFFER line = {0};
    buffer_append_text(&line, json_string_value(command) ?: "");
    JSON_EACH (word, command)
        buffer_format(&line, "%s%s", word_index ? " " : "", json_string_value(word) ?: "");
    AUTO_JSON *depends = json_array();
    const json_t *before = json_is_array(task) ? task : json_object_get(task, "depends-on") ?: json_object_get(task, "depends_on");
    bool has_arguments = json_object_get(task, "args") || strstr(buffer_text(&line), "{{");
    if (json_is_string(before))
        json_array_append(depends, (json_t *)before);
    JSON_EACH (item, before) {
        json_array_append(depends, json_is_string(item) ? item : json_object_get(item, "task"));
        has_arguments = has_arguments || json_object_get(item, "args");
    }
    if (has_arguments)
        report(pixi->import->invocation->reporter, REPORT_WARNING,
               "%s: leaving out the task '%s', which is a template", pixi->path, name);
    if (has_arguments || json_object_get(pixi->import->tasks, name))
        return;
    json_t *ours = json_pack("{ss* sO* ss* sO* ss* ss*}", "command", line.length ? line.data : NULL,
                             "depends", json_array_size(depends) ? depends : NULL, "folder",
                             json_text_at(task, "cwd"), "env", json_object_get(task, "env"),
                             "description", json_text_at(task, "description"), "environment",
                             json_text_at(task, "default-environment") ?: environment);
    bool is_plain = json_object_size(ours) == 1 && line.length;
    json_object_set(pixi->import->tasks, name, is_plain ? json_object_get(ours, "command") : ours);
    json_decref(ours);
}

/* Tasks, and what pixi's activation does. `environment` is NULL for the default one. */
static void add_commands(const struct pixi_manifest *pixi, const json_t *feature,
                         const char *environment)
{
    AUTO_JSON *tasks = merged_table(feature, "tasks"),
              *activation = merged_table(feature, "activation");
    JSON_EACH_MEMBER (name, task, tasks)
        add_task(pixi, name, task, environment);
    if (environment && json_object_size(activation))
        report(pixi->import->invocation->reporter, REPORT_WARNING,
               "%s: leaving out the activation of the environment '%s'", pixi->path, environment);
    if (environment)
        return;
    JSON_EACH_MEMBER (name, value, json_object_get(activation, "env")) {
        const char *text = json_string_value(value) ?: "";
        if (strchr(text, '$'))
            strings_add_owned(&pixi->import->scripts, text_format("export %s=\"%s\"", name, text));
        else
            json_object_set(pixi->import->variables, name, value);
    }
    JSON_EACH (script, json_object_get(activation, "scripts")) {
        AUTO_FREE char *path =
            import_path(pixi->import, pixi->folder, json_string_value(script) ?: "");
        AUTO_FREE char *quoted = text_shell_quote(path);
        strings_add_owned(&pixi->import->scripts,
                          text_format(". \"$KILN_PROJECT_ROOT\"/%s", quoted));
    }
}

static bool read_manifest(const struct pixi_manifest *pixi, struct error *error)
{
    const json_t *usual = JSON_AT(pixi->root, "environments", DEFAULT_ENVIRONMENT);
    AUTO_JSON *base = NULL;
    if (!check_solving(pixi->workspace, error) || !gather(pixi, usual, &base, error))
        return false;
    if (!base)
        return error_set(error, "its platforms do not include " LOCK_PLATFORM);
    add_commands(pixi, pixi->root, NULL);
    JSON_EACH (feature, features_of(usual))
        add_commands(pixi, JSON_AT(pixi->root, "feature", json_string_value(feature) ?: ""), NULL);
    JSON_EACH_MEMBER (key, value, base) {
        if (json_is_array(value))
            json_array_extend(json_array_at(pixi->import->requests, key), value);
        else
            json_object_set(pixi->import->requests, key, value);
    }

    JSON_EACH_MEMBER (name, environment, json_object_get(pixi->root, "environments")) {
        AUTO_JSON *own = NULL;
        if (environment == usual)
            continue;
        if (!gather(pixi, environment, &own, error))
            return error_context(error, "the environment '%s'", name);
        if (!own) {
            report(pixi->import->invocation->reporter, REPORT_NOTICE,
                   "leaving out the environment '%s', which is not for " LOCK_PLATFORM, name);
            continue;
        }
        bool inherits = !json_is_true(json_object_get(environment, "no-default-feature"));
        JSON_EACH (feature, features_of(usual))
            inherits = inherits && holds(features_of(environment), feature);
        if (inherits)
            subtract(own, base);
        else
            json_object_set_new(own, "standalone", json_true());
        json_object_set(json_object_at(pixi->import->requests, "environments"), name, own);
        JSON_EACH (feature, features_of(environment))
            if (!holds(features_of(usual), feature))
                add_commands(pixi, JSON_AT(pixi->root, "feature", json_string_value(feature) ?: ""),
                             name);
    }
    return true;
}

bool import_pixi(struct import *import, const char *path, const json_t *workspace,
                 const json_t *pyproject, struct error *error)
{
    AUTO_FREE char *folder = path_parent(path);
    struct pixi_manifest pixi = {import,
                                 path,
                                 folder,
                                 workspace,
                                 json_object_get(workspace, "workspace")
                                     ?: json_object_get(workspace, "project"),
                                 pyproject};
    if (!pixi.workspace)
        return error_set(error, "%s has no table 'workspace'", path);
    import_warn_of_lock(import, folder, "pixi.lock");
    return read_manifest(&pixi, error) || error_context(error, "%s", path);
}
