#include "src/project/relock.h"
#include "src/resolve/package_set.h"
#include "store/util/text.h"

struct lock_flags {
    char *file;
    bool update;
    bool check;
    struct solver_flags solver;
};

static bool run(struct invocation *invocation, struct error *error)
{
    const struct lock_flags *flags = invocation->flags;
    if (invocation->operands.count && !flags->update) {
        error_set(error, "'kiln lock' takes names only after --update");
        return error_hint(error, "to add a package, run 'kiln add %s'",
                          invocation->operands.items[0]);
    }
    if (flags->update && flags->check)
        return error_set(error, "--check changes nothing, so it cannot go with --update");
    AUTO_PROJECT project = {0};
    if (!project_read(invocation, flags->file, &project, error))
        return false;
    if (flags->check)
        return relock_check(&project, error);

    AUTO_STRINGS names = {0};
    VECTOR_EACH (name, &invocation->operands)
        if (!text_equal(*name, PIN_NAME))
            strings_add(&names, *name);
    bool everything = flags->update && invocation->operands.count == 0;
    struct updates updates = {everything, everything || names.count < invocation->operands.count,
                              names};
    return relock(invocation, &flags->solver, &project, &updates, error);
}

static const struct flag flags[] = {
    {"file", 'f', FLAG_TEXT, offsetof(struct lock_flags, file), "FILE",
     .help = "lock the requests of NAME.nix, in NAME.lock"},
    {"update", 0, FLAG_SWITCH, offsetof(struct lock_flags, update),
     .help = "move the named packages, or all, to their newest versions"},
    {"check", 0, FLAG_SWITCH, offsetof(struct lock_flags, check),
     .help = "change nothing, and fail if the lock is stale"},
    {.type = FLAG_GROUP,
     .offset = offsetof(struct lock_flags, solver),
     .group = solver_flags_table},
    {0},
};

const struct command command_lock = {
    .name = "lock",
    .operands = "[--update [NAME...]]",
    .summary = "solve the project's requests, and write kiln.lock",
    .description =
        "Makes kiln.lock match the 'requests' of the nearest kiln.nix. Versions that are\n"
        "locked already stay where they still fit, unless they are updated. The name\n"
        "'kiln' stands for kiln's own package set, which the lock pins too.",
    .examples = "kiln lock\n"
                "kiln lock --update numpy\n"
                "kiln lock --update kiln",
    .flags = flags,
    .flags_size = sizeof(struct lock_flags),
    .run = run,
};
