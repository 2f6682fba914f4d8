/* A pyproject.toml stays where the project's packages are listed, and pkgs/binaries/pyproject.nix
 * reads them. Here it only gives environments, and the lock beside it gives pins. */
#include "src/project/import/readers.h"
#include "store/fetch/url.h"
#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"

static json_t *hashes_of(const json_t *package)
{
    AUTO_JSON *files = json_copy(json_object_get(package, "wheels")) ?: json_array();
    json_array_append(files, json_object_get(package, "sdist"));
    json_array_append(files, json_object_get(package, "archive"));
    json_t *hashes = json_array();
    JSON_EACH (file, files) {
        struct slice digits = slice_of(json_text_at(file, "hash") ?: "");
        if (slice_skip_prefix(&digits, "sha256:"))
            json_array_append_new(hashes, json_string(digits.data));
        json_array_append(hashes, JSON_AT(file, "hashes", "sha256"));
    }
    return hashes;
}

/* From uv's "URL?tag=v1&subdirectory=a#COMMIT" to a pylock.toml's table. */
static json_t *commit_of(const char *source)
{
    AUTO_FREE char *url = slice_copy((struct slice){source, strcspn(source, "?#")});
    const char *commit = strrchr(source, '#');
    json_t *table =
        json_pack("{ss ss ss}", "type", "git", "url", url, "commit-id", commit ? commit + 1 : "");
    struct url_parts parts = {0};
    url_split(source, &parts);
    for (struct slice pair, key, value; slice_next_field(&parts.query, '&', &pair);) {
        AUTO_FREE char *decoded = slice_cut(pair, '=', &key, &value) ? url_decode(value) : NULL;
        if (decoded && !slice_is(key, "lfs"))
            json_object_set_new(
                table, slice_is(key, "subdirectory") ? "subdirectory" : "requested-revision",
                json_string(decoded));
    }
    return table;
}

static bool check_name(const char *path, const json_t *package, struct error *error)
{
    const char *name = json_text_at(package, "name") ?: "";
    return requests_name_is_plain(name) ||
           error_set(error, "%s: '%s' cannot be the name of a package", path, name);
}

static void add_pin(struct import *import, const json_t *package, json_t *commit)
{
    AUTO_FREE char *name = request_name(REGISTRY_PYPI, json_text_at(package, "name") ?: "");
    json_array_append_new(import->pins, json_pack("{ss ss* sO* so}", "name", name, "version",
                                                  json_text_at(package, "version"), "vcs", commit,
                                                  "sha256", hashes_of(package)));
}

static bool import_uv_lock(struct import *import, const char *path, struct error *error)
{
    AUTO_JSON *lock = NULL;
    if (!import_read_toml(import, path, &lock, error))
        return false;
    if (json_integer_value(json_object_get(lock, "version")) != 1)
        return error_set(error, "%s is not a uv.lock of version 1", path);
    JSON_EACH (package, json_object_get(lock, "package")) {
        const json_t *source = json_object_get(package, "source");
        if (!check_name(path, package, error))
            return false;
        AUTO_JSON *commit =
            json_text_at(source, "git") ? commit_of(json_text_at(source, "git")) : NULL;
        if (commit || json_object_get(source, "registry") || json_object_get(source, "url"))
            add_pin(import, package, commit);
    }
    return true;
}

/* With `extras` or `dependency_groups` in its marker, a package is wanted only for a default group.
 */
static char *plain_marker(const json_t *lock, const char *marker)
{
    if (!strstr(marker, "in extras") && !strstr(marker, "in dependency_groups"))
        return text_copy(marker);
    JSON_EACH (group, json_object_get(lock, "default-groups"))
        for (const char *quote = "\"'"; *quote; quote++) {
            AUTO_FREE char *test = text_format("%c%s%c in dependency_groups", *quote,
                                               json_string_value(group) ?: "", *quote);
            const char *rest = strstr(marker, test);
            if (rest)
                return text_copy(rest == marker && text_starts_with(rest + strlen(test), " and ")
                                     ? rest + strlen(test) + 5
                                     : "");
        }
    return NULL;
}

static bool request_package(struct import *import, const char *folder, const json_t *lock,
                            const json_t *package, struct error *error)
{
    const char *name = json_text_at(package, "name");
    const json_t *commit = json_object_get(package, "vcs"),
                 *directory = json_object_get(package, "directory");
    const json_t *source = commit ?: directory ?: json_object_get(package, "archive");
    AUTO_FREE char *marker = plain_marker(lock, json_text_at(package, "marker") ?: "");
    AUTO_FREE char *path = json_text_at(source, "path")
                               ? import_path(import, folder, json_text_at(source, "path"))
                               : NULL;
    AUTO_BUFFER request = {0};
    if (!marker)
        return true;
    if (commit && (path || !text_equal(json_text_at(commit, "type") ?: "", "git")))
        return error_set(error, "%s comes from a repository that is not Git's, or has no address",
                         name);
    if (path)
        buffer_format(&request, "%s%s",
                      json_is_true(json_object_get(directory, "editable")) ? "-e " : "", path);
    else if (commit)
        buffer_format(&request, "%s @ git+%s@%s", name, json_text_at(commit, "url") ?: "",
                      json_text_at(commit, "commit-id") ?: "");
    else
        buffer_format(&request, "%s%s%s", name, source ? " @ " : "",
                      json_text_at(source, "url") ?: "");
    if (json_text_at(source, "subdirectory"))
        buffer_format(&request, "%s%s",
                      directory ? "/" : "#subdirectory=", json_text_at(source, "subdirectory"));
    if (*marker)
        buffer_format(&request, " ; %s", marker);

    json_t *index = NULL;
    if (json_text_at(package, "index") &&
        !import_index(import, import->requests, folder, json_text_at(package, "index"), &index,
                      error))
        return false;
    if (index)
        import_append(json_array_at(index, "packages"), json_string(name));
    return import_request(import->requests, REGISTRY_PYPI, request.data, error);
}

bool import_pylock(struct import *import, const char *path, bool as_requests, struct error *error)
{
    AUTO_JSON *lock = NULL;
    AUTO_FREE char *folder = path_parent(path);
    if (!import_read_toml(import, path, &lock, error))
        return false;
    if (!text_starts_with(json_text_at(lock, "lock-version") ?: "", "1."))
        return error_set(error, "%s is not a pylock.toml of version 1", path);
    if (!import->requires_python)
        import->requires_python = text_copy(json_text_at(lock, "requires-python"));
    JSON_EACH (package, json_object_get(lock, "packages")) {
        if (!check_name(path, package, error))
            return false;
        if (!json_object_get(package, "directory"))
            add_pin(import, package, json_object_get(package, "vcs"));
        if (as_requests && !request_package(import, folder, lock, package, error))
            return error_context(error, "%s", path);
    }
    return true;
}

static void add_environment(struct import *import, const char *spelled, const char *kind)
{
    AUTO_FREE char *normal = request_name(REGISTRY_PYPI, spelled);
    AUTO_FREE char *name =
        text_format("%s%s", normal, text_equal(normal, DEFAULT_ENVIRONMENT) ? "-extra" : "");
    json_t *environment = json_object_at(json_object_at(import->requests, "environments"), name);
    json_array_append_new(json_array_at(environment, kind), json_string(normal));
    strings_add(&import->optional, name);
}

static void add_environments(struct import *import, const json_t *document)
{
    const json_t *setting = JSON_AT(document, "tool", "uv", "default-groups");
    AUTO_STRINGS usual = {0};
    if (!json_to_strings(setting, &usual))
        strings_add(&usual, "dev");
    JSON_EACH_MEMBER (name, list, JSON_AT(document, "project", "optional-dependencies"))
        if (json_array_size(list))
            add_environment(import, name, "extras");
    JSON_EACH_MEMBER (name, list, json_object_get(document, "dependency-groups"))
        if (json_array_size(list) && !json_is_string(setting) && !strings_contain(&usual, name))
            add_environment(import, name, "groups");
}

bool import_pyproject(struct import *import, const char *path, struct error *error)
{
    AUTO_JSON *document = NULL;
    AUTO_FREE char *folder = path_parent(path);
    AUTO_FREE char *own = import_path(import, ".", path);
    AUTO_FREE char *uv_lock = path_join(folder, "uv.lock");
    AUTO_FREE char *pylock = path_join(folder, "pylock.toml");
    if (!import_read_toml(import, path, &document, error))
        return false;
    if (!text_starts_with(own, "./")) {
        error_set(error, "%s is outside this folder", path);
        return error_hint(error, "run 'kiln init' in its folder, or in one above");
    }
    json_object_set_new(import->requests, "pyproject", json_string(own));
    free(import->requires_python);
    import->requires_python =
        text_copy(json_text_at(json_object_get(document, "project"), "requires-python"));
    if (JSON_AT(document, "tool", "pixi"))
        return import_pixi(import, path, JSON_AT(document, "tool", "pixi"), document, error);

    static const char *const foreign[][3] = {
        {"poetry", "source"}, {"pdm", "source"}, {"rye", "sources"}};
    for (size_t i = 0; i < ARRAY_LENGTH(foreign); i++) {
        if (JSON_AT(document, "tool", foreign[i][0], foreign[i][1]) &&
            !JSON_AT(document, "tool", "uv", "index")) {
            error_set(error, "%s: kiln cannot honour the indexes in tool.%s.%s", path,
                      foreign[i][0], foreign[i][1]);
            return error_hint(error, "state them under [[tool.uv.index]] too");
        }
    }
    if (JSON_AT(document, "tool", "poetry", "group") ||
        JSON_AT(document, "tool", "poetry", "dev-dependencies"))
        report(import->invocation->reporter, REPORT_WARNING,
               "%s: leaving out Poetry's groups; kiln reads [dependency-groups]", path);
    add_environments(import, document);
    import_warn_of_lock(import, folder, "poetry.lock");
    import_warn_of_lock(import, folder, "pdm.lock");
    const char *pins = file_exists(AT_FDCWD, uv_lock)  ? uv_lock
                       : file_exists(AT_FDCWD, pylock) ? pylock
                                                       : NULL;
    return !pins || (pins == uv_lock ? import_uv_lock(import, pins, error)
                                     : import_pylock(import, pins, false, error));
}
