#include "src/project/change.h"
#include "src/project/edit.h"
#include "src/project/import/import.h"
#include "store/util/path.h"
#include "store/util/text.h"

struct add_flags {
    bool pypi;
    bool debian;
    bool editable;
    bool dev;
    char *environment;
    struct pyproject_list list;
    char *index;
    char *channel;
    struct change_flags change;
};

static const char *environment_of(const struct add_flags *flags)
{
    return flags->environment ?: DEFAULT_ENVIRONMENT;
}

/* A path is typed from the working directory, and kept from the project's. */
static bool spell_requests(const struct project *project, const char *channel,
                           struct strings *requests, struct error *error)
{
    const struct add_flags *flags = project->invocation->flags;
    VECTOR_EACH (operand, &project->invocation->operands) {
        bool is_path = flags->pypi && (**operand == '.' || **operand == '/' || flags->editable);
        AUTO_FREE char *typed = slice_copy((struct slice){*operand, strcspn(*operand, "[;")});
        AUTO_FREE char *absolute = NULL;
        if (flags->editable && strstr(*operand, "://"))
            return error_set(error, "only a folder can be editable, and '%s' is an address",
                             *operand);
        if (is_path && !path_absolute(typed, &absolute, error))
            return false;
        AUTO_FREE char *relative =
            is_path && *typed != '/' ? path_relative(project->folder, absolute) : NULL;
        strings_add_owned(requests,
                          text_format("%s%s%s%s%s%s", flags->editable ? "-e " : "", channel ?: "",
                                      channel ? "::" : "", relative && *relative != '.' ? "./" : "",
                                      relative ?: "", *operand + (relative ? strlen(typed) : 0)));
    }
    return true;
}

/* It comes last, so that it supplies only what is asked of it, or what no other channel has. */
static bool add_channel(struct project *project, char **name, struct error *error)
{
    const struct add_flags *flags = project->invocation->flags;
    const char *environment = environment_of(flags);
    AUTO_IMPORT import = import_start(project->invocation, project->folder);
    const json_t *present =
        json_object_get(lock_environment(project->requests, environment), "channels")
            ?: json_object_get(project->requests, "channels");
    json_object_set_new(import.requests, "channels",
                        json_deep_copy(present) ?: json_pack("[s]", "conda-forge"));
    JSON_EACH (channel, present) {
        const char *its_name =
            json_text_at(channel, "name") ?: path_base_name(json_string_value(channel));
        if (text_equal(its_name, flags->channel)) {
            *name = text_copy(its_name);
            return true;
        }
    }
    if (!import_channel(&import, import.requests, flags->channel, name, error))
        return false;
    json_t *channels = json_object_get(import.requests, "channels");
    return json_equal(channels, present) ||
           project_set(project, environment, "channels", channels, error);
}

/* `*url` stays NULL for one that the project has already. */
static bool find_index(struct project *project, char **name, char **url, struct error *error)
{
    const struct add_flags *flags = project->invocation->flags;
    AUTO_IMPORT import = import_start(project->invocation, project->folder);
    json_t *known = json_array_at(import.requests, "indexes");
    JSON_EACH_MEMBER (environment, input, json_object_get(project->inspection, "recorded"))
        json_array_extend(known, JSON_AT(input, "pypi", "indexes"));
    json_array_extend(known, json_object_get(project->requests, "indexes"));
    JSON_EACH (index, known) {
        if (json_text_at(index, "name") && (text_equal(json_text_at(index, "name"), flags->index) ||
                                            text_equal(json_text_at(index, "url"), flags->index))) {
            *name = text_copy(json_text_at(index, "name"));
            return true;
        }
    }
    if (!strchr(flags->index, '/'))
        return error_set(error, "the project has no index '%s': write --index %s=URL", flags->index,
                         flags->index);
    return import_typed_index(&import, flags->index, name, url, error);
}

static bool assign_index(struct project *project, const char *name, const char *url,
                         const struct strings *requests, struct error *error)
{
    const char *environment = environment_of(project->invocation->flags);
    const json_t *own = lock_environment(project->requests, environment);
    AUTO_JSON *indexes = json_deep_copy(json_object_get(own, "indexes")) ?: json_array();
    AUTO_JSON *settings = json_deep_copy(json_object_get(own, "uv")) ?: json_object();
    json_t *chosen = NULL;
    JSON_EACH (index, indexes)
        if (text_equal(json_text_at(index, "name") ?: "", name))
            chosen = index;
    if (chosen && url && !text_equal(json_text_at(chosen, "url"), url))
        return error_set(error, "the project has another index of the name '%s'", name);
    if (!chosen && url)
        json_array_append_new(
            indexes, chosen = json_pack("{ss ss s[]}", "name", name, "url", url, "packages"));
    /* Giving `packages` to an index that serves all would stop it from doing so. */
    json_t *packages = json_object_get(chosen, "packages");
    VECTOR_EACH (request, requests) {
        AUTO_FREE char *package = request_name(REGISTRY_PYPI, *request);
        JSON_EACH (index, indexes)
            JSON_EACH (listed, json_object_get(index, "packages"))
                if (text_equal(json_string_value(listed), package))
                    json_array_remove(json_object_get(index, "packages"), listed_index);
        if (packages)
            json_array_append_new(packages, json_string(package));
        else
            json_object_set_new(json_object_at(settings, "sources"), package,
                                json_pack("{ss}", "index", name));
    }
    return packages ? project_set(project, environment, "indexes", indexes, error)
                    : project_set(project, environment, "uv", settings, error);
}

/* An extra or a group is locked only as part of an environment. */
static bool give_environment(struct project *project, struct pyproject_list list,
                             struct error *error)
{
    const char *kind = list.group ? "groups" : "extras";
    AUTO_FREE char *name = request_name(REGISTRY_PYPI, list.group ?: list.extra);
    AUTO_STRINGS environments = {0}, used = {0};
    lock_environment_names(project->requests, &environments);
    VECTOR_EACH (environment, &environments)
        requests_names(json_object_get(lock_environment(project->requests, *environment), kind),
                       REGISTRY_PYPI, &used);
    if (list.group && !json_object_get(project->requests, kind))
        requests_names(json_object_get(project->inspection, "defaultGroups"), REGISTRY_PYPI, &used);
    if (strings_set_has(&used, name))
        return true;
    AUTO_JSON *value =
        json_deep_copy(json_object_get(lock_environment(project->requests, name), kind))
            ?: json_array();
    json_array_append_new(value, json_string(name));
    report(project->invocation->reporter, REPORT_NOTICE,
           "'%s' is locked as the environment of that name", name);
    return project_set(project, name, kind, value, error);
}

static bool add_to_pypi(struct project *project, const struct strings *requests,
                        struct error *error)
{
    const struct add_flags *flags = project->invocation->flags;
    const char *environment = environment_of(flags);
    struct pyproject_list typed = {flags->list.extra, flags->dev ? "dev" : flags->list.group};
    bool is_typed = typed.extra || typed.group;
    struct pyproject_list list = is_typed ? typed : pyproject_list_of(project, environment);
    AUTO_FREE char *index = NULL, *url = NULL;
    if (is_typed && !project->pyproject.path) {
        error_set(error,
                  "groups and extras belong to a pyproject.toml, and the requests name none");
        return error_hint(error, "use --environment %s", typed.group ?: typed.extra);
    }
    if (flags->index && !find_index(project, &index, &url, error))
        return false;
    if (project->pyproject.path &&
        (list.extra || list.group || text_equal(environment, DEFAULT_ENVIRONMENT))) {
        if (!pyproject_add(project, list, requests, index, url, error) ||
            (is_typed && !give_environment(project, list, error)))
            return false;
    } else if (!project_add(project, environment, REGISTRY_PYPI, requests, error) ||
               (index && !assign_index(project, index, url, requests, error))) {
        return false;
    }
    const json_t *input = JSON_AT(project->inspection, "inputs", environment);
    AUTO_STRINGS conda = {0}, python = {0};
    requests_names(JSON_AT(input, "conda", "requests"), REGISTRY_CONDA, &conda);
    strings_add(&python, conda.count ? "python" : "python=" DEFAULT_PYTHON);
    return strings_set_has(&conda, "python") || JSON_AT(input, "pypi", "python") ||
           project_add(project, environment, REGISTRY_CONDA, &python, error);
}

static bool edit(struct project *project, struct error *error)
{
    const struct add_flags *flags = project->invocation->flags;
    if (!project->requests) {
        error_set(error, "%s has no attribute 'requests' to add to", project->nix.path);
        return error_hint(error, "give it one, as 'kiln init' does in an empty folder");
    }
    if (!lock_environment(project->requests, environment_of(flags)))
        report(project->invocation->reporter, REPORT_NOTICE, "making the environment '%s'",
               flags->environment);
    AUTO_FREE char *channel = NULL;
    AUTO_STRINGS requests = {0};
    if ((flags->channel && !add_channel(project, &channel, error)) ||
        !spell_requests(project, channel, &requests, error))
        return false;
    return flags->pypi
               ? add_to_pypi(project, &requests, error)
               : project_add(project, environment_of(flags),
                             flags->debian ? REGISTRY_DEBIAN : REGISTRY_CONDA, &requests, error);
}

static bool run(struct invocation *invocation, struct error *error)
{
    struct add_flags *flags = invocation->flags;
    if (invocation->operands.count == 0) {
        error_set(error, "no package to add");
        return error_hint(error, "name one, as in: kiln add 'numpy>=2'");
    }
    int places = flags->dev + !!flags->list.group + !!flags->list.extra;
    flags->pypi = flags->pypi || flags->editable || flags->index || places;
    if (flags->pypi && flags->debian)
        return error_set(error, "--pypi and --debian cannot go together: run 'kiln add' for each");
    if (flags->channel && (flags->pypi || flags->debian))
        return error_set(error, "--channel is for conda packages; PyPI's take --index");
    if (places + !!flags->environment > 1)
        return error_set(error, "--dev, --group, --optional and --environment exclude each other");
    return project_change(invocation, &flags->change, edit, (struct updates){0}, error);
}

#define FIELD(name) offsetof(struct add_flags, name)

static const struct flag flags[] = {
    {"pypi", 0, FLAG_SWITCH, FIELD(pypi),
     .help = "take packages from PyPI, a Git address or a path"},
    {"debian", 0, FLAG_SWITCH, FIELD(debian), .help = "take packages from Debian"},
    {"environment", 'e', FLAG_TEXT, FIELD(environment), "NAME",
     .help = "add to this environment alone, which is made if need be"},
    {"channel", 0, FLAG_TEXT, FIELD(channel), "NAME|URL",
     .help = "take these conda packages from that channel"},
    {"index", 0, FLAG_TEXT, FIELD(index), "[NAME=]URL",
     .help = "take these Python packages from that index"},
    {"editable", 0, FLAG_SWITCH, FIELD(editable),
     .help = "import these folders in place, not a build of them"},
    {"group", 0, FLAG_TEXT, FIELD(list.group), "NAME",
     .help = "add to this dependency group of pyproject.toml"},
    {"dev", 0, FLAG_SWITCH, FIELD(dev), .help = "the same as --group dev"},
    {"optional", 0, FLAG_TEXT, FIELD(list.extra), "EXTRA",
     .help = "add to this extra of pyproject.toml"},
    {.type = FLAG_GROUP, .offset = FIELD(change), .group = change_flags_table},
    {0},
};

const struct command command_add = {
    .name = "add",
    .operands = "PACKAGE[CONSTRAINT]...",
    .summary = "add packages of conda-forge, PyPI or Debian to the project",
    .description = "Adds requests to the nearest kiln.nix, in place of any for the same packages,\n"
                   "and locks them. Packages come from conda-forge unless a flag says otherwise.\n"
                   "Those from PyPI go into the project's pyproject.toml, if it has one.\n"
                   "If the requests cannot be met, no file changes.",
    .examples = "kiln add numpy 'zlib>=1.3'\n"
                "kiln add --pypi 'requests[socks]>=2.31' ./libs/kernels\n"
                "kiln add --group test pytest\n"
                "kiln add --debian jq",
    .flags = flags,
    .flags_size = sizeof(struct add_flags),
    .run = run,
};
