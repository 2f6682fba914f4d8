#include "src/resolve/flake/subject.h"

struct update_flags {
    struct evaluation_flags evaluation;
    char *flake;
};

static bool run(struct invocation *invocation, struct error *error)
{
    const struct update_flags *flags = invocation->flags;
    VECTOR_EACH (name, &invocation->operands) {
        if (strchr("./", **name) || strchr(*name, ':')) {
            error_set(error, "'%s' is not the name of an input", *name);
            return error_hint(error, "another flake is named with --flake");
        }
    }
    return flake_command_lock(invocation, &flags->evaluation, flags->flake, &invocation->operands,
                              error);
}

#define FIELD(name) offsetof(struct update_flags, name)

static const struct flag flags[] = {
    {"flake", 0, FLAG_TEXT, FIELD(flake), "FLAKE", ".", .help = "update this flake"},
    {.type = FLAG_GROUP, .offset = FIELD(evaluation), .group = flake_command_flags_table},
    {0},
};

const struct command command_flake_update = {
    .name = "flake update",
    .operands = "[INPUT...]",
    .summary = "move a flake's inputs to their latest revisions",
    .description = "Locks the named inputs anew, or all of them.",
    .examples = "kiln flake update\n"
                "kiln flake update utils tools/systems",
    .flags = flags,
    .flags_size = sizeof(struct update_flags),
    .run = run,
};
