/* Adding to and removing from a pyproject.toml, in the places and forms that uv uses. */
#include "src/project/edit.h"
#include "src/project/toml_text.h"
#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"

enum { FILE_LIMIT = 16 << 20 };

static bool parse(const struct project *project, json_t **document, struct error *error)
{
    return project_parse_toml(project->invocation, buffer_slice(&project->pyproject.text),
                              project->pyproject.path, document, error);
}

/* The key as the file spells it, else as it was typed. */
static const char *spelling_in(const json_t *table, const char *typed)
{
    AUTO_FREE char *wanted = request_name(REGISTRY_PYPI, typed);
    JSON_EACH_MEMBER (key, value, table) {
        AUTO_FREE char *name = request_name(REGISTRY_PYPI, key);
        if (text_equal(name, wanted))
            return key;
    }
    return typed;
}

struct key_path {
    const char *keys[5];
};

static struct key_path path_of(const json_t *document, struct pyproject_list list)
{
    const json_t *groups = json_object_get(document, "dependency-groups");
    if (list.extra)
        return (struct key_path){
            {"project", "optional-dependencies",
             spelling_in(JSON_AT(document, "project", "optional-dependencies"), list.extra)}};
    if (list.group && text_equal(list.group, "dev") && !json_object_get(groups, "dev") &&
        JSON_AT(document, "tool", "uv", "dev-dependencies"))
        return (struct key_path){{"tool", "uv", "dev-dependencies"}};
    if (list.group)
        return (struct key_path){{"dependency-groups", spelling_in(groups, list.group)}};
    return (struct key_path){{"project", "dependencies"}};
}

struct pyproject_list pyproject_list_of(const struct project *project, const char *environment)
{
    const json_t *own = JSON_AT(project->requests, "environments", environment);
    const json_t *extras = json_object_get(own, "extras"), *groups = json_object_get(own, "groups");
    if (json_array_size(extras) + json_array_size(groups) != 1 || json_object_size(own) != 1)
        return (struct pyproject_list){0};
    return (struct pyproject_list){json_string_value(json_array_get(extras, 0)),
                                   json_string_value(json_array_get(groups, 0))};
}

static struct key_path source_path(const json_t *document, const char *name)
{
    return (struct key_path){
        {"tool", "uv", "sources", spelling_in(JSON_AT(document, "tool", "uv", "sources"), name)}};
}

static bool names_package(const json_t *item, const char *package)
{
    AUTO_FREE char *name = request_name(REGISTRY_PYPI, json_string_value(item) ?: "");
    return text_equal(name, package);
}

static bool have_same_marker(const char *a, const char *b)
{
    return slice_equal(slice_trim(slice_of(strchrnul(a, ';'))),
                       slice_trim(slice_of(strchrnul(b, ';'))));
}

/* The standard has no place for a relative path, so the list gets the name, and uv's table the
 * path. */
static bool split_path(const struct project *project, const char *typed, char **request,
                       json_t **source, struct error *error)
{
    struct slice rest = slice_trim(slice_of(typed));
    bool editable = slice_skip_prefix(&rest, "-e ");
    rest = slice_trim(rest);
    AUTO_FREE char *place = slice_copy((struct slice){rest.data, strcspn(rest.data, "[;")});
    AUTO_FREE char *joined = path_join(project->folder, place);
    AUTO_FREE char *folder = path_normalise(slice_of(joined));
    AUTO_FREE char *file = path_join(folder, "pyproject.toml");
    AUTO_FREE char *root = path_parent(project->pyproject.path);
    AUTO_FREE char *relative = path_relative(root, folder);
    AUTO_FREE char *guess = request_name(REGISTRY_PYPI, typed);
    AUTO_BUFFER text = {0};
    AUTO_JSON *document = NULL;
    if (file_exists(AT_FDCWD, file) &&
        (!file_read(AT_FDCWD, file, FILE_LIMIT, &text, error) ||
         !project_parse_toml(project->invocation, buffer_slice(&text), file, &document, error)))
        return false;
    *request =
        text_format("%s%s", json_text_at(json_object_get(document, "project"), "name") ?: guess,
                    rest.data + strlen(place));
    *source = json_pack("{ss so*}", "path", *place == '/' ? place : relative, "editable",
                        editable ? json_true() : NULL);
    return true;
}

static bool add_one(struct project *project, struct pyproject_list list, const char *typed,
                    const char *index, struct error *error)
{
    AUTO_JSON *document = NULL, *source = index ? json_pack("{ss}", "index", index) : NULL;
    AUTO_FREE char *request = NULL;
    AUTO_FREE char *guess = request_name(REGISTRY_PYPI, typed);
    bool is_bare = request_is_bare_location(typed);
    if (!request_check(REGISTRY_PYPI, typed, error) || !parse(project, &document, error))
        return false;
    if (is_bare && !strstr(typed, "://")) {
        json_decref(TAKE(source));
        if (!split_path(project, typed, &request, &source, error))
            return false;
    } else {
        request = is_bare ? text_format("%s @ %s", guess, typed) : text_copy(typed);
    }

    struct key_path path = path_of(document, list);
    AUTO_STRINGS dynamic = {0};
    json_to_strings(JSON_AT(document, "project", "dynamic"), &dynamic);
    if (!list.group &&
        (!json_object_get(document, "project") || strings_contain(&dynamic, path.keys[1]))) {
        error_set(error, "cannot edit %s: its build back end computes '%s'",
                  project->pyproject.path, path.keys[1]);
        return error_hint(
            error, "add \"%s\" where that reads them and run 'kiln lock', or use --group", request);
    }
    AUTO_FREE char *name = request_name(REGISTRY_PYPI, request);
    size_t place = SIZE_MAX;
    JSON_EACH (item, json_follow(document, path.keys))
        if (place == SIZE_MAX && names_package(item, name) &&
            have_same_marker(json_string_value(item), request))
            place = item_index;
    AUTO_JSON *value = json_string(request);
    if (!toml_edit_array(&project->pyproject.text, path.keys, place, value, error))
        return error_context(error, "cannot edit %s", project->pyproject.path);
    if (source || request_is_location(request))
        toml_set(&project->pyproject.text, source_path(document, name).keys, source);
    return true;
}

static bool declare_index(struct project *project, const char *name, const char *url,
                          struct error *error)
{
    AUTO_JSON *document = NULL;
    if (!parse(project, &document, error))
        return false;
    JSON_EACH (index, JSON_AT(document, "tool", "uv", "index"))
        if (text_equal(json_text_at(index, "name") ?: "", name))
            return text_equal(json_text_at(index, "url") ?: "", url) ||
                   error_set(error, "%s has another index of the name '%s'",
                             project->pyproject.path, name);
    AUTO_JSON *index = json_pack("{ss ss sb}", "name", name, "url", url, "explicit", true);
    struct buffer *text = &project->pyproject.text;
    if (JSON_AT(document, "tool", "uv", "index") && !strstr(text->data, "[[tool.uv.index]]"))
        return toml_edit_array(text, (const char *[]){"tool", "uv", "index", NULL}, SIZE_MAX, index,
                               error);
    const char *newline = strstr(text->data, "\r\n") ? "\r\n" : "\n";
    buffer_format(text, "%s[[tool.uv.index]]%s", newline, newline);
    JSON_EACH_MEMBER (key, value, index) {
        toml_append_pair(text, key, value);
        buffer_append_text(text, newline);
    }
    return true;
}

bool pyproject_add(struct project *project, struct pyproject_list list,
                   const struct strings *additions, const char *index, const char *index_url,
                   struct error *error)
{
    VECTOR_EACH (request, additions)
        if (!add_one(project, list, *request, index, error))
            return false;
    return (!index_url || declare_index(project, index, index_url, error)) &&
           project_evaluate(project, error);
}

bool pyproject_remove(struct project *project, const struct pyproject_list *list, const char *typed,
                      bool *found, struct error *error)
{
    AUTO_JSON *document = NULL;
    if (!parse(project, &document, error))
        return false;
    AUTO_VECTOR(struct key_path) paths = {0};
    VECTOR_PUSH(&paths, path_of(document, (struct pyproject_list){0}));
    VECTOR_PUSH(&paths, (struct key_path){{"tool", "uv", "dev-dependencies"}});
    JSON_EACH_MEMBER (extra, items, JSON_AT(document, "project", "optional-dependencies"))
        VECTOR_PUSH(&paths, path_of(document, (struct pyproject_list){.extra = extra}));
    JSON_EACH_MEMBER (group, items, json_object_get(document, "dependency-groups"))
        VECTOR_PUSH(&paths, path_of(document, (struct pyproject_list){.group = group}));

    AUTO_FREE char *name = request_name(REGISTRY_PYPI, typed);
    const json_t *chosen = list ? json_follow(document, path_of(document, *list).keys) : NULL;
    bool stays = false, went = false;
    VECTOR_EACH (path, &paths) {
        const json_t *items = json_follow(document, path->keys);
        for (size_t i = json_array_size(items); i-- > 0;) {
            if (!names_package(json_array_get(items, i), name))
                continue;
            if (list && items != chosen)
                stays = true;
            else if (!(went =
                           toml_edit_array(&project->pyproject.text, path->keys, i, NULL, error)))
                return false;
        }
    }
    if (went && !stays)
        toml_set(&project->pyproject.text, source_path(document, name).keys, NULL);
    *found = *found || went;
    return !went || project_evaluate(project, error);
}
