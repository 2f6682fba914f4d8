#include "src/project/registry_search.h"

#include "src/project/package_graph.h"
#include "src/project/version.h"
#include "store/util/text.h"

#define FIELD(name) offsetof(struct registry_search_flags, name)

const struct flag registry_search_flags_table[] = {
    {"conda", 0, FLAG_SWITCH, FIELD(registries[REGISTRY_CONDA]),
     .help = "search conda-forge, or the project's channels"},
    {"pypi", 0, FLAG_SWITCH, FIELD(registries[REGISTRY_PYPI]),
     .help = "look whole names up in PyPI, or the project's indexes"},
    {"debian", 0, FLAG_SWITCH, FIELD(registries[REGISTRY_DEBIAN]), .help = "search Debian"},
    {.type = FLAG_GROUP, .offset = FIELD(solver), .group = solver_flags_table},
    {0},
};

bool registry_search_is_wanted(const struct registry_search_flags *flags)
{
    return memchr(flags->registries, true, sizeof flags->registries);
}

/* A word stands for "*WORD*" unless it has stars of its own. */
static bool add_pattern(enum registry registry, const char *word, struct strings *patterns,
                        struct error *error)
{
    bool has_star = strchr(word, '*');
    AUTO_FREE char *plain = text_copy(word);
    for (char *star = plain; (star = strchr(star, '*'));)
        *star = 'x';
    if (!*word || *word == '-' || *request_constraint(registry, plain) || strpbrk(word, ": \t"))
        return error_set(error, "'%s' is not part of a package's name", word);
    if (has_star && registry == REGISTRY_PYPI)
        return error_set(error, "a Python index can be asked only for whole names, not '%s'", word);
    AUTO_FREE char *name = request_name(registry, plain);
    for (size_t i = 0; has_star && name[i]; i++)
        name[i] = word[i] == '*' ? '*' : name[i];
    strings_add_owned(patterns, has_star || registry == REGISTRY_PYPI ? TAKE(name)
                                                                      : text_format("*%s*", name));
    return true;
}

static int newest_first(const void *a, const void *b)
{
    return version_compare(*(char *const *)b, *(char *const *)a);
}

static json_t *describe(enum registry registry, const char *name, const json_t *listed)
{
    AUTO_STRINGS versions = {0};
    json_to_strings(listed, &versions);
    strings_make_set(&versions);
    qsort(versions.items, versions.count, sizeof *versions.items, newest_first);
    return json_pack("{ss ss ss so}", "name", name, "registry", registries[registry].key, "version",
                     version_newest(listed, registry, ""), "versions",
                     json_from_strings(&versions));
}

/* A package of exactly the typed name comes first. */
static bool search_registry(const struct solve_request *solve, json_t *found, struct error *error)
{
    AUTO_STRINGS patterns = {0}, typed = {0}, names = {0};
    AUTO_JSON *versions = json_object();
    VECTOR_EACH (word, &solve->invocation->operands) {
        if (!add_pattern(solve->registry, *word, &patterns, error))
            return false;
        strings_add_owned(&typed, request_name(solve->registry, *word));
    }
    if (!solver_list_versions(solve, &patterns, versions, error))
        return false;
    JSON_EACH_MEMBER (name, listed, versions)
        if (json_array_size(listed))
            strings_add(&names, name);
    strings_make_set(&names);
    size_t front = json_array_size(found);
    VECTOR_EACH (name, &names)
        json_array_insert_new(found,
                              strings_contain(&typed, *name) ? front++ : json_array_size(found),
                              describe(solve->registry, *name, json_object_get(versions, *name)));
    return true;
}

bool registry_search(struct invocation *invocation, const struct registry_search_flags *flags,
                     bool json, struct error *error)
{
    AUTO_FREE char *file = NULL;
    AUTO_PROJECT project = {0};
    AUTO_JSON *found = json_array(), *usual = json_pack("{ss}", "suite", DEFAULT_DEBIAN_SUITE);
    if (invocation->operands.count == 0) {
        error_set(error, "nothing to search for");
        return error_hint(error, "give part of a name, as in: kiln search --conda cudnn");
    }
    if (!evaluation_find_project(&(struct evaluation_flags){0}, &file, error) ||
        (file && !project_read(invocation, file, &project, error)))
        return false;
    for (enum registry registry = 0; registry < REGISTRY_COUNT; registry++) {
        const json_t *input = JSON_AT(project.inspection, "searched", registries[registry].key);
        const struct solve_request solve = {
            invocation,          &flags->solver,        registry,
            DEFAULT_ENVIRONMENT, project.folder ?: "/", .input = input ?: usual};
        if (flags->registries[registry] && !search_registry(&solve, found, error))
            return false;
    }
    AUTO_JSON *rows = json_pack("[[sss]]", "Package", "Newest", "Registry");
    JSON_EACH (item, found)
        json_array_append_new(rows, json_pack("[sss]", json_text_at(item, "name"),
                                              json_text_at(item, "version"),
                                              json_text_at(item, "registry")));
    if (json)
        json_print(found);
    else if (json_array_size(found))
        graph_print_table(rows);
    return json || json_array_size(found) || error_set(error, "no package matches");
}
