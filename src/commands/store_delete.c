#include "src/cli/invocation.h"
#include "src/output/gc_report.h"
#include "src/resolve/chosen_paths.h"
#include "store/link/shared.h"

struct store_delete_flags {
    struct deletion deletion;
    struct collection collection;
    bool json;
    struct path_choice choice;
};

#define FIELD(name) offsetof(struct store_delete_flags, name)

static const struct flag store_delete_flags_table[] = {
    {"recursive", 'r', FLAG_SWITCH, FIELD(deletion.with_references),
     .help = "also delete what they refer to, unless something else needs it"},
    {"with-referrers", 0, FLAG_SWITCH, FIELD(deletion.with_referrers),
     .help = "also delete what refers to them"},
    {"dry-run", 0, FLAG_SWITCH, FIELD(collection.dry_run), .help = "only list what would go"},
    {"json", 0, FLAG_SWITCH, FIELD(json), .help = "print the result as JSON"},
    {"derivation", 0, FLAG_SWITCH, FIELD(choice.derivation),
     .help = "take the .drv files instead of their outputs"},
    {"stdin", 0, FLAG_SWITCH, FIELD(choice.standard_input),
     .help = "read more installables from standard input"},
    {.type = FLAG_GROUP, .offset = FIELD(choice.evaluation), .group = evaluation_flags_table},
    {0},
};

static bool run(struct invocation *invocation, struct error *error)
{
    struct store_delete_flags *flags = invocation->flags;
    const struct evaluation_flags *evaluation = &flags->choice.evaluation;
    if (invocation->operands.count == 0 && !flags->choice.standard_input && !evaluation->file &&
        !evaluation->expression)
        return error_set(error, "'kiln store delete' needs a path or a package");
    AUTO_STRINGS paths = {0};
    struct store *store = NULL;
    if (!invocation_store(invocation, &store, error))
        return false;
    store_spend_reserve(store);
    if (!invocation_chosen_paths(invocation, &flags->choice, &paths, error))
        return false;
    /* A fresh handle, since the evaluation's own temporary roots would be in the way. */
    store_close(&invocation->store);
    bool deleted = invocation_store(invocation, &store, error) &&
                   store_delete(store, &paths, flags->deletion, &flags->collection, error);
    if (deleted || flags->collection.deleted.count > 0)
        gc_report_show(invocation->reporter, &flags->collection, flags->json);
    return deleted && (flags->collection.dry_run || shared_prune(store, error));
}

const struct command command_store_delete = {
    .name = "store delete",
    .operands = "INSTALLABLE...",
    .summary = "delete particular store paths",
    .description = "If one of them is still needed, nothing is deleted, and the chain from the\n"
                   "root that holds it is shown.",
    .examples = "kiln store delete /nix/store/...-hello-1.0\n"
                "kiln store delete -r -f '<kiln>' examples.cuda-saxpy",
    .flags = store_delete_flags_table,
    .flags_size = sizeof(struct store_delete_flags),
    .run = run,
};
