#include "src/project/completion.h"
#include "src/project/package_graph.h"

static bool run(struct invocation *invocation, struct error *error)
{
    const struct graph_flags *flags = invocation->flags;
    if (invocation->operands.count == 0) {
        error_set(error, "no package to explain");
        return error_hint(error, "name one, as in: kiln why numpy");
    }
    AUTO_PACKAGE_GRAPH graph = {0};
    if (!graph_read(invocation, flags, &graph, error) ||
        !graph_check_names(&graph, &invocation->operands, error))
        return false;
    graph_print_tree(
        &graph, &(struct graph_view){&invocation->operands, .inverted = true, .json = flags->json});
    return true;
}

const struct command command_why = {
    .name = "why",
    .operands = "PACKAGE...",
    .summary = "show why a package is in the project",
    .description = "Prints each package above those that need it, down to the project's requests.\n"
                   "For store paths, see 'kiln why-depends'.",
    .examples = "kiln why libzlib",
    .flags = graph_flags_table,
    .flags_size = sizeof(struct graph_flags),
    .run = run,
    .complete = project_complete_packages,
};
