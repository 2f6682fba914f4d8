#include <ctype.h>
#include <iconv.h>
#include <strings.h>

#include "src/project/import/readers.h"
#include "src/project/project.h"
#include "store/fetch/host_config/host_config.h"
#include "store/fetch/mirror.h"
#include "store/fetch/url.h"
#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"

enum { FILE_LIMIT = 64 << 20 };

struct import import_start(struct invocation *invocation, const char *folder)
{
    return (struct import){invocation,   text_copy(folder), json_object(),
                           json_array(), json_object(),     .variables = json_object()};
}

void import_free(struct import *import)
{
    free(import->folder);
    json_decref(import->requests);
    json_decref(import->pins);
    json_decref(import->tasks);
    json_decref(import->variables);
    strings_free(&import->scripts);
    strings_free(&import->optional);
    free(import->requires_python);
    strings_free(&import->files);
}

/* As pip does: `pip freeze > requirements.txt` writes UTF-16 in PowerShell. */
bool import_read_text(const char *path, struct buffer *text, struct error *error)
{
    AUTO_BUFFER raw = {0};
    if (!file_read(AT_FDCWD, path, FILE_LIMIT, &raw, error))
        return false;
    struct slice rest = buffer_slice(&raw);
    if (text_starts_with(rest.data, "\xff\xfe") || text_starts_with(rest.data, "\xfe\xff")) {
        size_t left = raw.length, room = 2 * raw.length;
        char *from = raw.data, *to = buffer_reserve(text, room);
        iconv_t decoder = iconv_open("UTF-8", "UTF-16");
        size_t outcome = iconv(decoder, &from, &left, &to, &room);
        iconv_close(decoder);
        buffer_advance(text, 2 * raw.length - room);
        if (outcome == (size_t)-1)
            return error_set(error, "'%s' is not valid UTF-16", path);
    } else {
        slice_skip_prefix(&rest, "\xef\xbb\xbf");
        buffer_append_slice(text, rest);
    }
    return strlen(buffer_text(text)) == text->length ||
           error_set(error, "'%s' is not UTF-8 text: it holds a zero byte", path);
}

bool import_read_toml(struct import *import, const char *path, json_t **document,
                      struct error *error)
{
    AUTO_BUFFER text = {0};
    return file_read(AT_FDCWD, path, FILE_LIMIT, &text, error) &&
           project_parse_toml(import->invocation, buffer_slice(&text), path, document, error);
}

void import_warn_of_lock(const struct import *import, const char *folder, const char *name)
{
    AUTO_FREE char *path = path_join(folder, name);
    if (file_exists(AT_FDCWD, path))
        report(import->invocation->reporter, REPORT_WARNING,
               "not keeping the versions in %s: kiln solves afresh", name);
}

void import_append(json_t *list, json_t *item)
{
    AUTO_JSON *taken = item;
    JSON_EACH (present, list)
        if (json_equal(present, item))
            return;
    json_array_append(list, item);
}

bool import_request(json_t *requests, enum registry registry, const char *request,
                    struct error *error)
{
    if (!request_check(registry, request, error))
        return false;
    return json_array_append_new(json_array_at(requests, registries[registry].key),
                                 json_string(request)) == 0 ||
           error_set(error, "a request is not UTF-8 text");
}

char *import_path(const struct import *import, const char *base, const char *path)
{
    AUTO_FREE char *from = path_join(import->folder, base);
    AUTO_FREE char *joined = path_join(from, path);
    AUTO_FREE char *normal = path_normalise(slice_of(joined));
    if (*path == '/' && !path_is_within(normal, import->folder))
        return TAKE(normal);
    AUTO_FREE char *relative = path_relative(import->folder, normal);
    bool is_marked = text_equal(relative, ".") || text_equal(relative, "..") ||
                     text_starts_with(relative, "../");
    return text_format("%s%s", is_marked ? "" : "./", relative);
}

static char *without_secrets(const char *url)
{
    AUTO_FREE char *public = url_redact(url);
    const char *token = strstr(public, "/t/...");
    return token ? text_format("%.*s%s", (int)(token - public), public, token + strlen("/t/..."))
                 : TAKE(public);
}

/* pip and conda put the environment's value in place of ${NAME}. */
static char *expand_variables(const char *text)
{
    AUTO_BUFFER expanded = {0};
    for (const char *start, *end; (start = strstr(text, "${")) && (end = strchr(start, '}'));
         text = end + 1) {
        AUTO_FREE char *name = slice_copy((struct slice){start + 2, (size_t)(end - start - 2)});
        buffer_format(&expanded, "%.*s%s", (int)(start - text), text, getenv(name) ?: "");
    }
    buffer_append_text(&expanded, text);
    return buffer_take(&expanded);
}

/* Secrets serve this run, and are not copied into the project. */
static bool keep_secrets(struct import *import, enum registry registry, const char *name,
                         const char *url, const char *public, struct error *error)
{
    AUTO_FREE char *mirror = text_format("%s-%s", registries[registry].key, name);
    if (strstr(public, "${")) {
        error_set(error, "cannot lock '%s', whose address is partly a variable", public);
        return error_hint(error, "write it out; only a user, a password or a token may be one");
    }
    if (text_equal(url, public))
        return true;
    AUTO_FREE char *expanded = expand_variables(url);
    AUTO_FREE char *user = mirror_credential_variable(mirror, "USERNAME");
    AUTO_FREE char *password = mirror_credential_variable(mirror, "PASSWORD");
    if (!getenv(password))
        strings_add_owned(&import->invocation->settings.fetch.mirrors,
                          text_format("%s=%s", mirror, expanded));
    report(import->invocation->reporter, REPORT_WARNING,
           "the credentials of %s stay out of the project: from now on, give them in ~/.netrc, in "
           "%s and "
           "%s, or in the setting 'mirrors' as %s=URL",
           public, user, password, mirror);
    return true;
}

static bool is_same_address(const char *a, const char *b)
{
    struct slice first = slice_of(a), second = slice_of(b);
    slice_skip_suffix(&first, "/");
    slice_skip_suffix(&second, "/");
    return slice_equal(first, second);
}

/* Then the machine's mirror should stand in for it, as it does in any other project. */
static bool is_pypi_itself(struct import *import, const char *url)
{
    AUTO_STRINGS usual = {0};
    AUTO_ERROR ignored = {0};
    return url_has_scheme(url, "https") && strstr(url, "pypi") &&
           host_config_default_index(&import->invocation->settings.fetch, &usual, &ignored) &&
           usual.count && is_same_address(url, usual.items[0]);
}

/* After its host, which is what a variable for its password should be called by. */
static char *name_index(const json_t *indexes, const char *url)
{
    struct url_parts parts;
    struct slice host = url_split(url, &parts) && parts.authority.length ? parts.authority
                                                                         : SLICE("local"),
                 port;
    slice_cut(host, ':', &host, &port);
    AUTO_FREE char *stem = slice_copy(host);
    for (char *letter = stem; *letter; letter++)
        *letter = isalnum((unsigned char)*letter) ? *letter : '-';
    size_t namesakes = 0;
    JSON_EACH (index, indexes)
        namesakes += text_starts_with(json_text_at(index, "name") ?: "", stem);
    return namesakes ? text_format("%s-%zu", stem, namesakes + 1) : TAKE(stem);
}

bool import_index(struct import *import, json_t *requests, const char *base, const char *url,
                  json_t **index, struct error *error)
{
    AUTO_FREE char *public =
        strstr(url, "://") ? without_secrets(url) : import_path(import, base, url);
    *index = NULL;
    if (!*url)
        return error_set(error, "an index lacks its address");
    if (is_pypi_itself(import, public))
        return true;
    json_t *indexes = json_array_at(requests, "indexes");
    JSON_EACH (present, indexes)
        if (is_same_address(json_text_at(present, "url") ?: "", public))
            *index = present;
    if (*index)
        return true;
    AUTO_FREE char *name = name_index(indexes, public);
    *index = json_pack("{ss ss}", "name", name, "url", public);
    if (json_array_append_new(indexes, *index) != 0)
        return error_set(error, "the address of an index is not UTF-8 text");
    return keep_secrets(import, REGISTRY_PYPI, name, strstr(url, "://") ? url : public, public,
                        error);
}

bool import_typed_index(struct import *import, const char *typed, char **name, char **url,
                        struct error *error)
{
    size_t length = strcspn(typed, "=/");
    const char *given = typed[length] == '=' ? typed + length + 1 : typed;
    *url = strstr(given, "://") ? without_secrets(given) : import_path(import, ".", given);
    *name = given != typed ? slice_copy((struct slice){typed, length})
                           : name_index(json_object_get(import->requests, "indexes"), *url);
    return keep_secrets(import, REGISTRY_PYPI, *name, strstr(given, "://") ? given : *url, *url,
                        error);
}

/* conda-forge at any address is the machine's conda-forge. It stands in for Anaconda's own
 * channels, which need a licence. */
bool import_channel(struct import *import, json_t *requests, const char *channel, char **name,
                    struct error *error)
{
    struct slice trimmed = slice_trim(slice_of(channel));
    slice_skip_suffix(&trimmed, "/");
    if (!slice_skip_suffix(&trimmed, "/linux-64"))
        slice_skip_suffix(&trimmed, "/noarch");
    AUTO_FREE char *given = slice_copy(trimmed);
    AUTO_FREE char *public = without_secrets(given);
    bool is_address = strstr(given, "://") || *given == '/';
    bool is_anaconda = text_equal(given, "defaults") || text_equal(given, "anaconda") ||
                       text_equal(given, "main") || strstr(given, "pkgs/");
    *name = text_copy(is_anaconda ? "conda-forge" : is_address ? path_base_name(public) : given);
    if (is_anaconda)
        report(import->invocation->reporter, REPORT_WARNING,
               "ignoring the channel '%s': conda-forge stands in for it", public);
    is_address = is_address && !text_equal(*name, "conda-forge");
    import_append(json_array_at(requests, "channels"), json_string(is_address ? public : *name));
    return !is_address || keep_secrets(import, REGISTRY_CONDA, *name, given, public, error);
}

static bool has_ending(const char *name, const char *ending)
{
    return strlen(name) >= strlen(ending) &&
           strcasecmp(name + strlen(name) - strlen(ending), ending) == 0;
}

bool import_file(struct import *import, const char *path, struct error *error)
{
    const char *name = path_base_name(path);
    AUTO_FREE char *folder = path_parent(path);
    AUTO_FREE char *beside = path_join(folder, "pyproject.toml");
    AUTO_JSON *workspace = NULL;
    if (has_ending(name, ".yml") || has_ending(name, ".yaml"))
        return import_environment(import, path, error);
    if (text_equal(name, "uv.lock") || text_equal(name, "pyproject.toml"))
        return import_pyproject(import, beside, error);
    if (text_equal(name, "setup.py")) {
        AUTO_FREE char *place = import_path(import, ".", folder);
        AUTO_FREE char *request = text_format("-e %s", place);
        return import_request(import->requests, REGISTRY_PYPI, request, error);
    }
    if (text_starts_with(name, "pylock.") && has_ending(name, ".toml"))
        return import_pylock(import, path, true, error);
    if (has_ending(name, "pixi.toml"))
        return import_read_toml(import, path, &workspace, error) &&
               import_pixi(import, path, workspace, NULL, error);
    if (!has_ending(name, ".toml") && !has_ending(name, "Pipfile") &&
        !text_equal(name, "poetry.lock") && !text_equal(name, "pixi.lock") &&
        !text_equal(name, "Pipfile.lock") && !has_ending(name, ".py"))
        return import_requirements(import, path, error);
    error_set(error, "kiln cannot take the packages of %s", path);
    return error_hint(error,
                      "it reads pyproject.toml, uv.lock, pylock.toml, pixi.toml, environment.yml, "
                      "setup.py and requirements files");
}

/* Many projects have a pyproject.toml only for the settings of their tools. */
static bool rank_pyproject(struct import *import, const char *path, int *rank, struct error *error)
{
    AUTO_JSON *document = NULL;
    AUTO_FREE char *uv_lock = path_join(import->folder, "uv.lock");
    if (!import_read_toml(import, path, &document, error))
        return false;
    const json_t *project = json_object_get(document, "project");
    bool lists_packages = json_object_get(project, "dependencies") ||
                          json_object_get(project, "optional-dependencies") ||
                          json_object_get(document, "dependency-groups") ||
                          JSON_AT(document, "tool", "poetry") ||
                          JSON_AT(document, "tool", "uv", "workspace");
    *rank = JSON_AT(document, "tool", "pixi") || file_exists(AT_FDCWD, uv_lock) ? 9
            : lists_packages                                                    ? 6
            : project || json_object_get(document, "build-system")              ? 3
                                                                                : 0;
    return true;
}

bool import_find(struct import *import, struct strings *chosen, struct strings *others,
                 struct error *error)
{
    static const struct {
        const char *name;
        int rank; /* 0 if it cannot be imported */
    } kinds[] = {
        {"pixi.toml", 10},      {"environment.yml", 8}, {"environment.yaml", 7},
        {"pyproject.toml", 6},  {"pylock.toml", 5},     {"requirements.txt", 4},
        {"requirements.in", 2}, {"setup.py", 1},        {"Pipfile", 0},
    };
    const char *best = NULL;
    int best_rank = 0;
    AUTO_STRINGS found = {0};
    for (size_t i = 0; i < ARRAY_LENGTH(kinds); i++) {
        AUTO_FREE char *path = path_join(import->folder, kinds[i].name);
        int rank = kinds[i].rank;
        if (!file_exists(AT_FDCWD, path))
            continue;
        if (text_equal(kinds[i].name, "pyproject.toml") &&
            !rank_pyproject(import, path, &rank, error))
            return false;
        if (rank || !kinds[i].rank)
            strings_add(&found, kinds[i].name);
        if (rank > best_rank) {
            best = kinds[i].name;
            best_rank = rank;
        }
    }
    /* A pyproject.toml takes these two with it. */
    bool is_pyproject = best && text_equal(best, "pyproject.toml");
    VECTOR_EACH (name, &found)
        if (!is_pyproject || (!text_equal(*name, "pylock.toml") && !text_equal(*name, "setup.py")))
            strings_add(best && text_equal(*name, best) ? chosen : others, *name);
    return true;
}
