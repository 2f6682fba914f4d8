#include "src/repl/repl.h"
#include "src/resolve/flake/operand.h"

static bool run(struct invocation *invocation, struct error *error)
{
    struct evaluation_flags *flags = invocation->flags;
    const struct strings *operands = &invocation->operands;
    flags->projectless = operands->count == 0;
    flags->has_flake = operands->count > 0 && operands_count_flakes(flags, operands) > 0;
    return repl_run(invocation, flags, error);
}

const struct command command_repl = {
    .name = "repl",
    .operands = "[FLAKE | ATTRIBUTE]...",
    .summary = "evaluate expressions interactively",
    .description = "Reads expressions and prints their values. The attributes of --file or\n"
                   "--expr, or of the operands, are in scope. Tab completes names and paths, and\n"
                   "':?' lists the commands.",
    .examples = "kiln repl\n"
                "kiln repl .\n"
                "kiln repl -f '<kiln>'",
    .flags = evaluation_flags_table,
    .flags_size = sizeof(struct evaluation_flags),
    .run = run,
};
