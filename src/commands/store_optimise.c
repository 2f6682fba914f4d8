#include <inttypes.h>

#include "src/cli/invocation.h"
#include "store/local/optimise.h"
#include "store/util/text.h"

static bool run(struct invocation *invocation, struct error *error)
{
    struct store *store = NULL;
    struct savings savings = {0};
    if (!invocation_store(invocation, &store, error) || !store_optimise(store, &savings, error))
        return false;
    report(invocation->reporter, REPORT_NOTICE, "freed %s by linking %" PRIu64 " %s",
           text_size(savings.bytes).text, savings.files, savings.files == 1 ? "file" : "files");
    return true;
}

const struct command command_store_optimise = {
    .name = "store optimise",
    .summary = "save space by hard-linking equal files",
    .description = "No path's contents or hash change. It is safe beside builds and shells.",
    .examples = "kiln store optimise",
    .run = run,
};
