#include "src/cli/invocation.h"
#include "src/resolve/chosen_paths.h"
#include "src/resolve/realise.h"
#include "store/format/derived_path.h"
#include "store/local/gc/collect.h"
#include "store/local/gc/roots.h"
#include "store/local/verify.h"

struct store_repair_flags {
    bool adopt;
    struct path_choice choice;
};

#define FIELD(name) offsetof(struct store_repair_flags, name)

static const struct flag store_repair_flags_table[] = {
    {"adopt", 0, FLAG_SWITCH, FIELD(adopt),
     .help = "take back a store whose nix/var is lost; its paths become garbage"},
    {.type = FLAG_GROUP, .offset = FIELD(choice), .group = path_choice_table},
    {0},
};

static bool find_damaged(struct invocation *invocation, struct store *store,
                         struct verification *verification, struct error *error)
{
    const struct store_repair_flags *flags = invocation->flags;
    struct path_choice choice = flags->choice;
    choice.all |= invocation->operands.count == 0 && !choice.standard_input &&
                  !choice.evaluation.file && !choice.evaluation.expression;
    bool rebuilt = false;
    AUTO_PATH_LOCK pause = {0};
    AUTO_STRINGS paths = {0};
    if ((choice.all && !store_recover(store, flags->adopt, &rebuilt, error)) ||
        !store_pause_collector(store, &pause, error) ||
        !invocation_chosen_paths(invocation, &choice, &paths, error))
        return false;
    /* Recovery has just hashed everything. */
    if (rebuilt)
        report(invocation->reporter, REPORT_NOTICE, "rebuilt the database, with %zu intact %s",
               paths.count, paths.count == 1 ? "path" : "paths");
    else if (!store_verify(store, &paths, verification, error))
        return false;
    else if (verification->damaged.count == 0)
        report(invocation->reporter, REPORT_NOTICE, "nothing to repair");
    return store_add_temporary_roots(store, &verification->damaged, error);
}

static bool run(struct invocation *invocation, struct error *error)
{
    struct store *store = NULL;
    AUTO_VERIFICATION verification = {.contents = true};
    if (!invocation_store(invocation, &store, error) ||
        !find_damaged(invocation, store, &verification, error))
        return false;
    AUTO_DERIVED_PATHS damaged = {0};
    VECTOR_EACH (path, &verification.damaged)
        VECTOR_PUSH(&damaged, (struct derived_path){.path = TAKE(*path)});
    return damaged.count == 0 || invocation_repair(invocation, &damaged, error);
}

const struct command command_store_repair = {
    .name = "store repair",
    .operands = "[INSTALLABLE...]",
    .summary = "repair damaged store paths, or a damaged database",
    .description =
        "Fetches each damaged path from a binary cache, or else builds it again. With no\n"
        "operand it checks the whole store, and first rebuilds the database if that is\n"
        "damaged or lost.",
    .examples = "kiln store repair\n"
                "kiln store repair -r ./result",
    .flags = store_repair_flags_table,
    .flags_size = sizeof(struct store_repair_flags),
    .run = run,
};
