#include "src/project/completion.h"
#include "src/project/package_graph.h"
#include "store/util/text.h"

struct list_flags {
    struct graph_flags graph;
    bool requested;
};

static const char *note_on(const json_t *package)
{
    const char *source = json_text_at(package, "source");
    bool is_usual = text_starts_with(source, "mirror://") && !strchr(source, '?');
    return !is_usual                                              ? source
           : json_is_true(json_object_get(package, "fromSource")) ? "built from source"
                                                                  : "";
}

static bool run(struct invocation *invocation, struct error *error)
{
    const struct list_flags *flags = invocation->flags;
    AUTO_PACKAGE_GRAPH graph = {0};
    if (!graph_read(invocation, &flags->graph, &graph, error))
        return false;
    AUTO_JSON *packages = json_array();
    AUTO_JSON *rows = json_pack("[[sssss]]", "Package", "Version", "Registry", "Request", "Source");
    VECTOR_EACH (package, &graph.packages) {
        bool matches = invocation->operands.count == 0;
        VECTOR_EACH (word, &invocation->operands)
            matches = matches || strcasestr(package->name, *word);
        if (!matches || (flags->requested && !package->is_requested))
            continue;
        json_t *described = graph_describe(package);
        AUTO_FREE char *requests = strings_join(&package->requests, ", ");
        json_array_append_new(packages, described);
        json_array_append_new(
            rows, json_pack("[sssss]", package->name, json_text_at(described, "version"),
                            registries[package->registry].key, requests, note_on(described)));
    }
    if (flags->graph.json)
        json_print(packages);
    else
        graph_print_table(rows);
    return true;
}

static const struct flag flags[] = {
    {"requested", 0, FLAG_SWITCH, offsetof(struct list_flags, requested),
     .help = "leave out mere dependencies"},
    {.type = FLAG_GROUP, .offset = offsetof(struct list_flags, graph), .group = graph_flags_table},
    {0},
};

const struct command command_list = {
    .name = "list",
    .operands = "[TEXT...]",
    .summary = "list the project's locked packages",
    .description = "Prints the packages of one environment, or those with TEXT in their names.",
    .examples = "kiln list\n"
                "kiln list cuda --environment gpu --json",
    .flags = flags,
    .flags_size = sizeof(struct list_flags),
    .run = run,
    .complete = project_complete_packages,
};
