#include "src/export/package_description.h"

#include "lang/builtins/to_json.h"
#include "lang/eval/force.h"
#include "lang/host/host.h"
#include "src/resolve/selection.h"

/* Where packages keep the packages that they were made with. */
static const char *const input_names[] = {
    "all",
    "baseInputs",
    "buildInputs",
    "dependencies",
    "members",
    "nativeBuildInputs",
    "runtime",
    "runtimeInputs",
    "propagatedBuildInputs",
    "propagatedNativeBuildInputs",
};

static const char *text_at(value set, const char *name)
{
    value found = selection_member(set, symbol_from(name));
    return found && value_tag(found) == TAG_STRING ? as_string(found)->bytes : NULL;
}

/* A licence is a string here; other package sets have a set for it, or a list of those. */
static const char *license_text(value license)
{
    if (!license || value_tag(license) == TAG_STRING)
        return license ? as_string(license)->bytes : NULL;
    if (value_tag(license) != TAG_LIST)
        return text_at(license, "spdxId") ? text_at(license, "spdxId")
                                          : text_at(license, "shortName");
    const char *all = NULL;
    for (size_t i = 0; i < as_list(license)->length; i++) {
        value item = force(as_list(license)->items[i]);
        const char *one = value_tag(item) == TAG_LIST ? NULL : license_text(item);
        if (one)
            all = all ? string_format("%s AND %s", all, one)->bytes : one;
    }
    return all;
}

/* Evaluation can fail at any point, so nothing is allocated until all is known. */
static void describe_one(value package, const char *path, bool direct, json_t *components)
{
    value meta = selection_member(package, SYMBOL("meta"));
    value release = selection_member(package, SYMBOL("release"));
    const char *toolchain = text_at(release, "toolchain");
    const char *facts[][2] = {
        {"name", text_at(package, "pname")},
        {"version", text_at(package, "version")},
        {"description", text_at(meta, "description")},
        {"homepage", text_at(meta, "homepage")},
        {"license", license_text(selection_member(meta, SYMBOL("license")))},
        {"cuda", toolchain && strcmp(toolchain, "CUDA") == 0 ? text_at(release, "version") : NULL},
    };
    json_t *entry = json_pack("{sb}", "direct", direct);
    for (size_t i = 0; i < ARRAY_LENGTH(facts); i++)
        if (facts[i][1])
            json_object_set_new(entry, facts[i][0], json_string(facts[i][1]));
    json_object_set_new(components, path, entry);
}

static void add_inputs(value package, struct list_builder *queue)
{
    for (size_t i = 0; i < ARRAY_LENGTH(input_names); i++) {
        value inputs = selection_member(package, symbol_from(input_names[i]));
        if (inputs && value_tag(inputs) != TAG_LIST)
            list_add(queue, inputs);
        for (size_t j = 0; inputs && value_tag(inputs) == TAG_LIST && j < as_list(inputs)->length;
             j++)
            list_add(queue, as_list(inputs)->items[j]);
    }
}

static void read_settings(value package, json_t *description)
{
    value settings = selection_member(package, SYMBOL("export"));
    if (!settings)
        return;
    struct text text;
    text_begin(&text);
    to_json(&text, settings, TO_JSON_COPY);
    struct error error = {0};
    json_t *parsed = NULL;
    if (!json_parse((struct slice){text.bytes, text.length}, "'export'", &parsed, &error))
        host_fail(&error);
    json_object_set_new(description, "settings", parsed);
}

void package_describe(value package, json_t *description)
{
    json_t *components = json_object();
    json_object_set_new(description, "components", components);
    read_settings(package, description);

    struct list_builder queue;
    list_begin(&queue);
    list_add(&queue, package);
    size_t direct_count = 1;
    for (size_t next = 0; next < queue.length; next++) {
        value each = force(queue.items[next]);
        const char *path = text_at(each, "outPath");
        if (!path || json_object_get(components, path))
            continue;
        describe_one(each, path, next < direct_count, components);
        add_inputs(each, &queue);
        if (next == 0)
            direct_count = queue.length;
    }
    /* A prefix that stands in for the package goes by its name. */
    const char *prefix = text_at(selection_member(package, SYMBOL("prefix")), "outPath");
    if (prefix)
        describe_one(package, prefix, true, components);
}
