#include "src/project/change.h"
#include "src/project/completion.h"
#include "src/resolve/package_set.h"
#include "store/util/text.h"

struct lock_flags {
    bool update;
    bool check;
    struct change_flags change;
};

static bool check(struct invocation *invocation, const struct change_flags *flags,
                  struct error *error)
{
    AUTO_PROJECT project = {0};
    if (!project_read(invocation, flags->file, &project, error))
        return false;
    bool is_current = relock_check(&project, error);
    AUTO_JSON *answer = json_pack("{sb ss?}", "current", is_current, "reason", error->message);
    if (flags->json)
        json_print(answer);
    return is_current;
}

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
    if (flags->check)
        return check(invocation, &flags->change, error);

    AUTO_STRINGS names = {0};
    VECTOR_EACH (name, &invocation->operands)
        if (!text_equal(*name, PIN_NAME))
            strings_add(&names, *name);
    bool everything = flags->update && invocation->operands.count == 0;
    struct updates updates = {everything, everything || names.count < invocation->operands.count,
                              names};
    return project_change(invocation, &flags->change, NULL, updates, error);
}

static const struct flag flags[] = {
    {"update", 0, FLAG_SWITCH, offsetof(struct lock_flags, update),
     .help = "move the named packages, or all, to their newest versions"},
    {"check", 0, FLAG_SWITCH, offsetof(struct lock_flags, check),
     .help = "change nothing, and fail if the lock is stale"},
    {.type = FLAG_GROUP,
     .offset = offsetof(struct lock_flags, change),
     .group = change_flags_table},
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
                "kiln lock --update numpy --dry-run\n"
                "kiln lock --update kiln",
    .flags = flags,
    .flags_size = sizeof(struct lock_flags),
    .run = run,
    .complete = project_complete_packages,
};
