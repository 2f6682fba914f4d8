#include "src/project/completion.h"
#include "src/project/package_graph.h"

struct tree_flags {
    struct graph_flags graph;
    unsigned depth;
};

static bool run(struct invocation *invocation, struct error *error)
{
    const struct tree_flags *flags = invocation->flags;
    AUTO_PACKAGE_GRAPH graph = {0};
    if (!graph_read(invocation, &flags->graph, &graph, error) ||
        !graph_check_names(&graph, &invocation->operands, error))
        return false;
    graph_print_tree(&graph, &(struct graph_view){&invocation->operands, .depth = flags->depth,
                                                  .json = flags->graph.json});
    return true;
}

static const struct flag flags[] = {
    {"depth", 'd', FLAG_NUMBER, offsetof(struct tree_flags, depth), "N",
     .help = "stop this many levels down"},
    {.type = FLAG_GROUP, .offset = offsetof(struct tree_flags, graph), .group = graph_flags_table},
    {0},
};

const struct command command_tree = {
    .name = "tree",
    .operands = "[PACKAGE...]",
    .summary = "show what the project's packages depend on",
    .description = "Prints the named packages, or the requested ones, each above what it needs.",
    .examples = "kiln tree --depth 1\n"
                "kiln tree pandas",
    .flags = flags,
    .flags_size = sizeof(struct tree_flags),
    .run = run,
    .complete = project_complete_packages,
};
