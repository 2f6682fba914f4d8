#include "src/cli/command.h"
#include "store/slurm/worker.h"
#include "store/util/interrupt.h"

static bool run(struct invocation *invocation, struct error *error)
{
    if (invocation->operands.count != 1)
        return error_set(error, "'slurm work' needs one file");
    interrupt_catch();
    return slurm_work(invocation->operands.items[0], &invocation->settings.fetch, error);
}

const struct command command_slurm_work = {
    .name = "slurm work",
    .operands = "ORDER",
    .summary = "internal: what kiln's Slurm jobs run on a node",
    .description =
        "Carries out an order that 'kiln build --builders slurm://...' wrote. This command\n"
        "is internal: it is not for running by hand, and may change in any release.",
    .examples = "kiln slurm work ~/.local/state/kiln/slurm/NAME.order",
    .run = run,
};
