#include "src/resolve/flake/subject.h"

static bool run(struct invocation *invocation, struct error *error)
{
    const struct strings *operands = &invocation->operands;
    if (operands->count > 1)
        return error_set(error, "'kiln flake lock' takes one flake");
    return flake_command_lock(invocation, invocation->flags,
                              operands->count ? operands->items[0] : ".", NULL, error);
}

const struct command command_flake_lock = {
    .name = "flake lock",
    .operands = "[FLAKE]",
    .summary = "add a flake's new inputs to its flake.lock",
    .description =
        "Inputs that are locked already stay as they are. The file is the very one that\n"
        "Nix would write.",
    .examples = "kiln flake lock\n"
                "kiln flake lock --override-input utils github:numtide/flake-utils/v1.0.0",
    .flags = flake_command_flags_table,
    .flags_size = sizeof(struct evaluation_flags),
    .run = run,
};
