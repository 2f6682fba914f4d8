#include "src/export/settings.h"

#include "store/util/text.h"

enum kind { GROUP, TEXT, COUNT, TEXT_LIST, TEXT_SET };

static const char *const kind_phrases[] = {
    [GROUP] = "a set",
    [TEXT] = "a string",
    [COUNT] = "a number that is not negative",
    [TEXT_LIST] = "a list of strings",
    [TEXT_SET] = "a set of strings",
};

static const struct {
    const char *name;
    enum kind kind;
} known[] = {
    {"export", GROUP},
    {"export.allowStorePathsIn", TEXT_LIST},
    {"export.conda", GROUP},
    {"export.conda.buildNumber", COUNT},
    {"export.conda.constrains", TEXT_LIST},
    {"export.conda.depends", TEXT_LIST},
    {"export.conda.name", TEXT},
    {"export.conda.replace", TEXT_SET},
    {"export.oci", GROUP},
    {"export.oci.cmd", TEXT_LIST},
    {"export.oci.entrypoint", TEXT_LIST},
    {"export.oci.env", TEXT_SET},
    {"export.oci.labels", TEXT_SET},
    {"export.oci.user", TEXT},
    {"export.oci.workingDir", TEXT},
};

static bool has_kind(json_t *value, enum kind kind)
{
    AUTO_STRINGS texts = {0};
    const char *key = NULL;
    json_t *member = NULL;
    switch (kind) {
    case TEXT: return json_is_string(value);
    case COUNT: return json_is_integer(value) && json_integer_value(value) >= 0;
    case TEXT_LIST: return json_to_strings(value, &texts);
    default:
        json_object_foreach (value, key, member) {
            if (kind == TEXT_SET && !json_is_string(member))
                return false;
        }
        return json_is_object(value);
    }
}

static bool check(const char *name, json_t *value, struct error *error)
{
    struct suggestion suggestion = {.typed = name};
    size_t index = 0;
    for (; index < ARRAY_LENGTH(known) && !text_equal(known[index].name, name); index++)
        suggestion_offer(&suggestion, known[index].name);
    if (index == ARRAY_LENGTH(known)) {
        error_set(error, "there is no setting '%s'", name);
        return suggestion.best ? error_hint(error, "did you mean '%s'?", suggestion.best) : false;
    }
    if (!has_kind(value, known[index].kind))
        return error_set(error, "'%s' must be %s", name, kind_phrases[known[index].kind]);
    const char *key = NULL;
    json_t *member = NULL;
    json_t *group = known[index].kind == GROUP ? value : NULL;
    json_object_foreach (group, key, member) {
        AUTO_FREE char *inner = text_format("%s.%s", name, key);
        if (!check(inner, member, error))
            return false;
    }
    return true;
}

bool export_settings_check(const json_t *settings, struct error *error)
{
    return !settings || check("export", (json_t *)settings, error);
}
