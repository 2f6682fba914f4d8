#include "src/project/requests.h"

#include <ctype.h>

#include "store/util/buffer.h"
#include "store/util/text.h"

static size_t name_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || (text[length] && strchr("_.+-", text[length])))
        length++;
    return length;
}

struct slice request_channel(const char *request)
{
    request += strspn(request, " \t");
    size_t length = name_length(request);
    while (length && request[length] == '/' && name_length(request + length + 1))
        length += 1 + name_length(request + length + 1);
    return (struct slice){request, text_starts_with(request + length, "::") ? length : 0};
}

static struct slice name_in(enum registry registry, const char *request)
{
    struct slice channel = request_channel(request);
    const char *start = channel.data;
    if (registry == REGISTRY_CONDA && channel.length)
        start += channel.length + strlen("::");
    return (struct slice){start, name_length(start)};
}

bool request_is_bare_location(const char *request)
{
    request += strspn(request, " \t");
    return text_starts_with(request, "-e ") || *request == '.' || *request == '/' ||
           text_starts_with(request + name_length(request), "://");
}

bool request_is_location(const char *request)
{
    return request_is_bare_location(request) || request[strcspn(request, "@;")] == '@';
}

/* "-e ./libs/NAME[extra]", "git+https://host/NAME.git@v1" or "...#egg=NAME". */
static struct slice guess_name(const char *request)
{
    const char *egg = strstr(request, "egg=");
    if (egg)
        return (struct slice){egg + strlen("egg="), name_length(egg + strlen("egg="))};
    struct slice place = slice_trim((struct slice){request, strcspn(request, "[;#?")}), after;
    slice_skip_suffix(&place, "/");
    const char *slash = memrchr(place.data, '/', place.length);
    size_t start = slash ? (size_t)(slash + 1 - place.data) : 0;
    struct slice name = {place.data + start, place.length - start};
    slice_cut(name, '@', &name, &after);
    slice_skip_suffix(&name, ".git");
    if (slice_skip_suffix(&name, ".whl") || slice_skip_suffix(&name, ".tar.gz"))
        slice_cut(name, '-', &name, &after);
    return name;
}

char *request_name(enum registry registry, const char *request)
{
    struct slice name = registry == REGISTRY_PYPI && request_is_bare_location(request)
                            ? guess_name(request)
                            : name_in(registry, request);
    AUTO_BUFFER spelled = {0};
    for (size_t i = 0; i < name.length; i++) {
        if (registry != REGISTRY_PYPI || !strchr("-_.", name.data[i]))
            buffer_append_char(&spelled, (char)tolower((unsigned char)name.data[i]));
        else if (i == 0 || !strchr("-_.", name.data[i - 1]))
            buffer_append_char(&spelled, '-');
    }
    return buffer_take(&spelled);
}

const char *request_constraint(enum registry registry, const char *request)
{
    struct slice name = name_in(registry, request);
    return name.data + name.length;
}

static bool is_sound_location(const char *request)
{
    for (const char *byte = request; *byte; byte++)
        if (iscntrl((unsigned char)*byte) || *byte == '\\')
            return false;
    const char *place = request + strspn(request, " ");
    if (text_starts_with(place, "-e "))
        place += strlen("-e") + strspn(place + strlen("-e"), " ");
    return *place && *place != '-' && *place != '@' && !strstr(place, " --");
}

bool request_check(enum registry registry, const char *request, struct error *error)
{
    static const char *const punctuation[REGISTRY_COUNT] = {
        [REGISTRY_CONDA] = " \t_.+-<>=!~*,|()[]'\"",
        [REGISTRY_PYPI] = " \t_.+-<>=!~*,()[];'\"",
        [REGISTRY_DEBIAN] = " \t.+-<>=~,():",
    };
    if (registry == REGISTRY_PYPI && request_is_location(request) && is_sound_location(request))
        return true;
    struct slice name = name_in(registry, request);
    const char *end = name.data + name.length;
    while (*end && (isalnum((unsigned char)*end) || strchr(punctuation[registry], *end)))
        end++;
    AUTO_FREE char *bare = slice_copy(name);
    bool is_file = text_ends_with(bare, ".whl") || text_ends_with(bare, ".conda") ||
                   text_ends_with(bare, ".deb") || strstr(bare, ".tar.");
    if (*bare && !strchr(".+-", *bare) && !*end && !is_file && !strstr(request, " -"))
        return true;
    error_set(error, "'%s' does not name a %s package", request, registries[registry].title);
    if (registry == REGISTRY_PYPI)
        return error_hint(error, "write 'numpy>=2', './FOLDER', '-e ./FOLDER', './FILE.whl' or "
                                 "'NAME @ git+URL'");
    return error_hint(error, "write a name and an optional constraint, as in 'zlib>=1.3'%s",
                      request_is_location(request) ? "; a Python path or address needs --pypi"
                                                   : "");
}

void requests_names(const json_t *list, enum registry registry, struct strings *names)
{
    JSON_EACH (request, list)
        strings_add_owned(names, request_name(registry, json_string_value(request)));
    strings_make_set(names);
}

bool requests_name_is_plain(const char *name)
{
    return isalnum((unsigned char)*name) && !name[name_length(name)] && !strchr(name, '+');
}

enum attribute_type { TYPE_TEXT, TYPE_TEXTS, TYPE_SWITCH, TYPE_SET, TYPE_INDEXES, TYPE_CHANNELS };

struct attribute {
    const char *name;
    enum attribute_type type;
};

static const struct attribute project_attributes[] = {
    /* An environment cannot have the first three. */
    {"byDriver", TYPE_TEXTS},
    {"environments", TYPE_SET},
    {"pyproject", TYPE_TEXT},
    {"amdDriver", TYPE_SWITCH},
    {"channels", TYPE_CHANNELS},
    {"conda", TYPE_TEXTS},
    {"constraints", TYPE_TEXTS},
    {"cudaDriver", TYPE_TEXT},
    {"debian", TYPE_TEXTS},
    {"debianSuite", TYPE_TEXT},
    {"extras", TYPE_TEXTS},
    {"glibc", TYPE_TEXT},
    {"groups", TYPE_TEXTS},
    {"indexes", TYPE_INDEXES},
    {"pypi", TYPE_TEXTS},
    {"pythonVersion", TYPE_TEXT},
    {"standalone", TYPE_SWITCH},
    {"uv", TYPE_SET},
    {0},
};
static const struct attribute *const environment_attributes = project_attributes + 3;

static const struct attribute index_attributes[] = {
    {"default", TYPE_SWITCH},
    {"explicit", TYPE_SWITCH},
    {"flat", TYPE_SWITCH},
    {"name", TYPE_TEXT},
    {"packages", TYPE_TEXTS},
    {"url", TYPE_TEXT},
    {0},
};
static const struct attribute channel_attributes[] = {{"name", TYPE_TEXT}, {"url", TYPE_TEXT}, {0}};

static bool check_attributes(const json_t *set, const struct attribute *known, const char *place,
                             struct error *error);

static bool check_type(const json_t *value, enum attribute_type type, const char *place,
                       struct error *error)
{
    AUTO_STRINGS texts = {0};
    switch (type) {
    case TYPE_TEXT:
        return json_is_string(value) || json_is_null(value) ||
               error_set(error, "'%s' must be a string, in quotes", place);
    case TYPE_TEXTS:
        return json_to_strings(value, &texts) ||
               error_set(error, "'%s' must be a list of strings", place);
    case TYPE_SWITCH:
        return json_is_boolean(value) || error_set(error, "'%s' must be true or false", place);
    case TYPE_SET: return json_is_object(value) || error_set(error, "'%s' must be a set", place);
    case TYPE_INDEXES:
    case TYPE_CHANNELS: break;
    }
    const char *needed = type == TYPE_INDEXES ? "url" : "name";
    JSON_EACH (item, value) {
        if (json_is_string(item))
            continue;
        if (!check_attributes(item, type == TYPE_INDEXES ? index_attributes : channel_attributes,
                              place, error))
            return false;
        if (!json_text_at(item, needed))
            return error_set(error, "an item of '%s' has no %s", place, needed);
    }
    return json_is_array(value) || error_set(error, "'%s' must be a list", place);
}

static bool check_attributes(const json_t *set, const struct attribute *known, const char *place,
                             struct error *error)
{
    if (!check_type(set, TYPE_SET, place, error))
        return false;
    JSON_EACH_MEMBER (name, value, set) {
        struct suggestion suggestion = {.typed = name};
        const struct attribute *attribute = known;
        for (; attribute->name && !text_equal(attribute->name, name); attribute++)
            suggestion_offer(&suggestion, attribute->name);
        if (!attribute->name) {
            error_set(error, "'%s' has an unknown attribute '%s'", place, name);
            return suggestion.best
                       ? error_hint(error, "did you mean '%s'?", suggestion.best)
                       : error_hint(error, "the lists are 'conda', 'pypi' and 'debian'");
        }
        AUTO_FREE char *inner = text_format("%s.%s", place, name);
        if (!check_type(value, attribute->type, inner, error))
            return false;
    }
    return true;
}

bool requests_check(const json_t *requests, struct error *error)
{
    if (!check_attributes(requests, project_attributes, "requests", error))
        return false;
    JSON_EACH_MEMBER (name, environment, json_object_get(requests, "environments")) {
        AUTO_FREE char *place = text_format("requests.environments.%s", name);
        if (!requests_name_is_plain(name) || text_equal(name, DEFAULT_ENVIRONMENT))
            return error_set(error, "'%s' cannot be the name of an environment", name);
        if (!check_attributes(environment, environment_attributes, place, error))
            return false;
        if (!json_object_get(requests, "pyproject") &&
            (json_object_get(environment, "extras") || json_object_get(environment, "groups")))
            return error_set(error, "'%s' has extras or groups, and the project no pyproject",
                             place);
    }
    JSON_EACH (name, json_object_get(requests, "byDriver"))
        if (!lock_environment(requests, json_string_value(name)))
            return error_set(error, "'requests.byDriver' names '%s', which is no environment",
                             json_string_value(name));
    return true;
}
