#include "src/project/completion.h"
#include "src/project/package_graph.h"
#include "src/project/solver/solver.h"
#include "src/project/version.h"
#include "store/util/text.h"

struct outdated_flags {
    struct graph_flags graph;
    bool all;
    struct solver_flags solver;
};

static bool is_wanted(const struct invocation *invocation, const struct graph_package *package)
{
    const struct outdated_flags *flags = invocation->flags;
    bool wanted = !invocation->operands.count && (flags->all || package->is_requested);
    VECTOR_EACH (name, &invocation->operands)
        wanted = wanted || graph_is_named(package, *name);
    return wanted && text_starts_with(json_text_at(package->entry, "url") ?: "", "mirror://");
}

/* A Debian suite has one version, whichever way it compares. */
static void compare(const struct graph_package *package, const json_t *versions, json_t *found)
{
    const char *locked = json_text_at(package->entry, "version");
    const char *newest = version_newest(versions, package->registry, "");
    if (!newest || (package->registry == REGISTRY_DEBIAN ? text_equal(locked, newest)
                                                         : version_compare(newest, locked) <= 0))
        return;
    json_t *item = graph_describe(package);
    json_object_set_new(item, "newest", json_string(newest));
    json_object_set_new(item, "heldBy", json_null());
    VECTOR_EACH (request, &package->requests)
        if (version_is_excluded(newest, package->registry,
                                request_constraint(package->registry, *request)))
            json_object_set_new(item, "heldBy", json_string(*request));
    json_array_append_new(found, item);
}

static bool run(struct invocation *invocation, struct error *error)
{
    const struct outdated_flags *flags = invocation->flags;
    AUTO_PACKAGE_GRAPH graph = {0};
    AUTO_JSON *found = json_array();
    if (!graph_read(invocation, &flags->graph, &graph, error) ||
        !graph_check_names(&graph, &invocation->operands, error))
        return false;
    for (enum registry registry = 0; registry < REGISTRY_COUNT; registry++) {
        AUTO_STRINGS names = {0};
        AUTO_JSON *versions = json_object();
        VECTOR_EACH (package, &graph.packages)
            if (package->registry == registry && is_wanted(invocation, package))
                strings_add(&names, package->name);
        struct solve_request solve = {invocation,
                                      &flags->solver,
                                      registry,
                                      graph.environment,
                                      graph.project.folder,
                                      .input =
                                          JSON_AT(graph.project.inspection, "inputs",
                                                  graph.environment, registries[registry].key)};
        if (names.count && solve.input && !solver_list_versions(&solve, &names, versions, error))
            return false;
        VECTOR_EACH (package, &graph.packages)
            if (package->registry == registry)
                compare(package, json_object_get(versions, package->name), found);
    }
    AUTO_JSON *rows = json_pack("[[sssss]]", "Package", "Locked", "Newest", "Registry", "Held by");
    JSON_EACH (item, found)
        json_array_append_new(
            rows, json_pack("[sssss]", json_text_at(item, "name"), json_text_at(item, "version"),
                            json_text_at(item, "newest"), json_text_at(item, "registry"),
                            json_text_at(item, "heldBy") ?: ""));
    if (flags->graph.json)
        json_print(found);
    else if (json_array_size(found))
        graph_print_table(rows);
    else
        report(invocation->reporter, REPORT_NOTICE, "nothing is outdated");
    return true;
}

#define FIELD(name) offsetof(struct outdated_flags, name)

static const struct flag flags[] = {
    {"all", 0, FLAG_SWITCH, FIELD(all), .help = "include mere dependencies"},
    {.type = FLAG_GROUP, .offset = FIELD(graph), .group = graph_flags_table},
    {.type = FLAG_GROUP, .offset = FIELD(solver), .group = solver_flags_table},
    {0},
};

const struct command command_outdated = {
    .name = "outdated",
    .operands = "[PACKAGE...]",
    .summary = "list the project's packages that have newer releases",
    .description = "Compares the named packages, or the requested ones, with their registries.\n"
                   "'kiln lock --update --dry-run' says which of the releases would fit together.",
    .examples = "kiln outdated\n"
                "kiln outdated --all --json",
    .flags = flags,
    .flags_size = sizeof(struct outdated_flags),
    .run = run,
    .complete = project_complete_packages,
};
