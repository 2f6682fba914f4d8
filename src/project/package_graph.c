#include "src/project/package_graph.h"

#include <stdio.h>

#include "store/util/map.h"
#include "store/util/path.h"
#include "store/util/text.h"

enum { COLUMN_LIMIT = 8 };

#define FIELD(name) offsetof(struct graph_flags, name)

const struct flag graph_flags_table[] = {
    {"file", 'f', FLAG_TEXT, FIELD(file), "FILE", .help = "read NAME.nix and NAME.lock"},
    {"environment", 'e', FLAG_TEXT, FIELD(environment), "NAME",
     .help = "of this environment, not the default one"},
    {"json", 0, FLAG_SWITCH, FIELD(json), .help = "print JSON"},
    {0},
};

static void link_needs(struct graph_package *package, const json_t *names, const struct map *others)
{
    JSON_EACH (name, names) {
        struct graph_package *needed = map_get(others, json_string_value(name) ?: "");
        if (needed) {
            VECTOR_PUSH(&package->needs, needed);
            VECTOR_PUSH(&needed->needed_by, package);
        }
    }
}

static void link_packages(struct package_graph *graph, const json_t *environment)
{
    struct map by_name[REGISTRY_COUNT] = {0};
    VECTOR_EACH (package, &graph->packages)
        map_put(&by_name[package->registry], package->name, package);
    VECTOR_EACH (package, &graph->packages) {
        link_needs(package, json_object_get(package->entry, "depends"),
                   &by_name[package->registry]);
        link_needs(package, json_object_get(package->entry, "condaDepends"),
                   &by_name[REGISTRY_CONDA]);
    }
    for (enum registry registry = 0; registry < REGISTRY_COUNT; registry++) {
        JSON_EACH (request, JSON_AT(environment, registries[registry].key, "requests")) {
            AUTO_FREE char *name = request_name(registry, json_string_value(request) ?: "");
            struct graph_package *package = map_get(&by_name[registry], name);
            if (package)
                strings_add(&package->requests, json_string_value(request));
        }
        map_free(&by_name[registry]);
    }
    VECTOR_EACH (package, &graph->packages)
        package->is_requested = package->requests.count || !package->needed_by.count;
}

bool graph_read(struct invocation *invocation, const struct graph_flags *flags,
                struct package_graph *graph, struct error *error)
{
    const struct project *project = &graph->project;
    if (!project_read(invocation, flags->file, &graph->project, error))
        return false;
    if (!project->lock_file.original.length) {
        error_set(error, "%s does not exist", project->lock_file.path);
        return error_hint(error, "run 'kiln lock'");
    }
    if (json_string_length(json_object_get(project->inspection, "summary")))
        report(invocation->reporter, REPORT_WARNING, "%s is stale: %s; run 'kiln lock'",
               path_base_name(project->lock_file.path),
               json_text_at(project->inspection, "summary"));
    graph->environment = flags->environment ?: DEFAULT_ENVIRONMENT;
    const json_t *environment = lock_environment(project->lock, graph->environment);
    if (!environment) {
        AUTO_STRINGS names = {0};
        lock_environment_names(project->lock, &names);
        AUTO_FREE char *known = strings_join(&names, ", ");
        error_set(error, "the lock has no environment '%s'", graph->environment);
        return error_hint(error, "it has %s", known);
    }
    for (enum registry registry = 0; registry < REGISTRY_COUNT; registry++)
        JSON_EACH_MEMBER (name, entry, lock_packages(environment, registry))
            VECTOR_PUSH(&graph->packages, (struct graph_package){registry, name, .entry = entry});
    link_packages(graph, environment);
    return true;
}

void graph_free(struct package_graph *graph)
{
    VECTOR_EACH (package, &graph->packages) {
        strings_free(&package->requests);
        free(package->needs.items);
        free(package->needed_by.items);
    }
    free(graph->packages.items);
    project_free(&graph->project);
}

bool graph_is_named(const struct graph_package *package, const char *typed)
{
    AUTO_FREE char *name = request_name(package->registry, typed);
    return text_equal(name, package->name);
}

bool graph_check_names(const struct package_graph *graph, const struct strings *names,
                       struct error *error)
{
    VECTOR_EACH (name, names) {
        struct suggestion suggestion = {.typed = *name};
        bool found = false;
        VECTOR_EACH (package, &graph->packages) {
            found = found || graph_is_named(package, *name);
            suggestion_offer(&suggestion, package->name);
        }
        if (found)
            continue;
        error_set(error, "the environment '%s' has no package '%s'", graph->environment, *name);
        return suggestion.best && error_hint(error, "did you mean '%s'?", suggestion.best);
    }
    return true;
}

json_t *graph_describe(const struct graph_package *package)
{
    const json_t *entry = package->entry;
    json_t *source =
        json_text_at(entry, "git")
            ? json_sprintf("git+%s@%s", json_text_at(entry, "git"), json_text_at(entry, "rev"))
            : json_string(json_text_at(entry, "url") ?: json_text_at(entry, "path"));
    return json_pack("{ss ss ss sb so so ss* ss* sb sb}", "name", package->name, "version",
                     json_text_at(entry, "version"), "registry", registries[package->registry].key,
                     "requested", package->is_requested, "requests",
                     json_from_strings(&package->requests), "source", source, "license",
                     json_text_at(entry, "license"), "sha256", json_text_at(entry, "sha256"),
                     "fromSource", json_object_get(entry, "build") != NULL, "editable",
                     json_is_true(json_object_get(entry, "editable")));
}

static json_t *grow(const struct graph_package *package, const struct graph_view *tree,
                    unsigned depth, struct map *shown)
{
    json_t *node = graph_describe(package);
    json_t *branches = json_array_at(node, tree->inverted ? "neededBy" : "needs");
    __auto_type next = tree->inverted ? &package->needed_by : &package->needs;
    AUTO_FREE char *key = text_format("%d %s", package->registry, package->name);
    if (!next->count || (tree->depth && depth == tree->depth))
        return node;
    if (!map_add(shown, key))
        json_object_set_new(node, "repeated", json_true());
    else
        VECTOR_EACH (other, next)
            json_array_append_new(branches, grow(*other, tree, depth + 1, shown));
    return node;
}

static void print_node(const json_t *node, const char *registry_above, const char *stem,
                       const char *indent)
{
    const char *registry = json_text_at(node, "registry");
    const json_t *branches = json_object_get(node, "needs") ?: json_object_get(node, "neededBy");
    printf("%s%s %s", stem, json_text_at(node, "name"), json_text_at(node, "version"));
    if (!text_equal(registry, registry_above))
        printf(" (%s)", registry);
    JSON_EACH (request,
               json_object_get(node, "neededBy") ? json_object_get(node, "requests") : NULL)
        printf("%s '%s'", request_index ? "," : ", requested as", json_string_value(request));
    puts(json_object_get(node, "repeated") ? " (see above)" : "");
    JSON_EACH (branch, branches) {
        bool is_last = branch_index + 1 == json_array_size(branches);
        AUTO_FREE char *its_stem = text_format("%s%s", indent, is_last ? "└── " : "├── ");
        AUTO_FREE char *its_indent = text_format("%s%s", indent, is_last ? "    " : "│   ");
        print_node(branch, registry, its_stem, its_indent);
    }
}

void graph_print_tree(const struct package_graph *graph, const struct graph_view *tree)
{
    AUTO_JSON *roots = json_array();
    AUTO_MAP shown = {0};
    VECTOR_EACH (package, &graph->packages) {
        bool is_root = !tree->names->count && package->is_requested;
        VECTOR_EACH (name, tree->names)
            is_root = is_root || graph_is_named(package, *name);
        if (is_root)
            json_array_append_new(roots, grow(package, tree, 0, &shown));
    }
    if (tree->json)
        json_print(roots);
    JSON_EACH (root, tree->json ? NULL : roots)
        print_node(root, "", "", "");
}

void graph_print_table(const json_t *rows)
{
    size_t widths[COLUMN_LIMIT] = {0};
    JSON_EACH (row, rows)
        JSON_EACH (cell, row)
            if (json_string_length(cell) > widths[cell_index])
                widths[cell_index] = json_string_length(cell);
    JSON_EACH (row, rows) {
        AUTO_BUFFER line = {0};
        JSON_EACH (cell, row)
            buffer_format(&line, "%-*s  ", (int)widths[cell_index], json_string_value(cell));
        printf("%.*s\n", SLICE_PRINT(slice_trim(buffer_slice(&line))));
    }
}
