/* conda's environment.yml. */
#include "src/project/import/readers.h"
#include "store/util/path.h"
#include "store/util/text.h"
#include "store/util/yaml.h"

static bool add_conda_request(struct import *import, const char *text, struct error *error)
{
    const char *colons = strstr(text, "::");
    AUTO_FREE char *channel =
        colons ? slice_copy((struct slice){text, (size_t)(colons - text)}) : NULL;
    AUTO_FREE char *name = NULL;
    if (channel && !import_channel(import, import->requests, channel, &name, error))
        return false;
    bool is_named = name && (!text_equal(name, "conda-forge") ||
                             json_array_size(json_object_get(import->requests, "channels")) > 1);
    struct slice rest = slice_trim(slice_of(colons ? colons + 2 : text));
    AUTO_FREE char *request =
        text_format("%s%s%.*s", is_named ? name : "", is_named ? "::" : "", SLICE_PRINT(rest));
    return import_request(import->requests, REGISTRY_CONDA, request, error);
}

static bool add_dependency(struct import *import, const char *path, const json_t *dependency,
                           struct error *error)
{
    if (json_is_string(dependency))
        return add_conda_request(import, json_string_value(dependency), error);
    /* mamba's way to say that a package is for one system. */
    if (json_object_get(dependency, "sel(win)") || json_object_get(dependency, "sel(osx)"))
        return true;
    const char *selected =
        json_text_at(dependency, "sel(linux)") ?: json_text_at(dependency, "sel(unix)");
    if (selected)
        return add_conda_request(import, selected, error);

    AUTO_STRINGS lines = {0};
    AUTO_FREE char *folder = path_parent(path);
    const json_t *pip = json_object_get(dependency, "pip");
    if (json_object_size(dependency) != 1 ||
        !(json_to_strings(pip, &lines) || text_equal(json_string_value(pip) ?: "?", ""))) {
        AUTO_FREE char *shown = json_dumps(dependency, JSON_ENCODE_ANY);
        return error_set(error, "%s is neither a package nor a list under 'pip:'", shown);
    }
    VECTOR_EACH (line, &lines)
        if (!import_pip_line(import, path, folder, *line, error))
            return false;
    return true;
}

/* Without `nodefaults`, conda searches the user's own channels last. */
static bool add_channels(struct import *import, const json_t *channels, struct error *error)
{
    AUTO_STRINGS names = {0};
    if (channels && !json_to_strings(channels, &names) &&
        !text_equal(json_string_value(channels) ?: "?", ""))
        return error_set(error, "'channels:' is not a list of names");
    if (!strings_contain(&names, "nodefaults") || names.count == 1)
        strings_add(&names, "conda-forge");
    VECTOR_EACH (channel, &names) {
        AUTO_FREE char *name = NULL;
        if (!text_equal(*channel, "nodefaults") &&
            !import_channel(import, import->requests, *channel, &name, error))
            return false;
    }
    return true;
}

bool import_environment(struct import *import, const char *path, struct error *error)
{
    AUTO_BUFFER text = {0};
    AUTO_JSON *environment = NULL;
    if (!import_read_text(path, &text, error) ||
        !yaml_read(buffer_slice(&text), path, &environment, error))
        return false;
    const json_t *dependencies = json_object_get(environment, "dependencies");
    if (!json_is_array(dependencies))
        return error_set(error, "%s has no list under 'dependencies:'", path);
    if (!add_channels(import, json_object_get(environment, "channels"), error))
        return error_context(error, "%s", path);
    JSON_EACH (dependency, dependencies)
        if (!add_dependency(import, path, dependency, error))
            return error_context(error, "%s", path);
    JSON_EACH_MEMBER (name, value, json_object_get(environment, "variables"))
        if (!json_is_string(value) || json_object_set(import->variables, name, value) != 0)
            return error_set(error, "%s: the variable '%s' is not text", path, name);
    return true;
}
