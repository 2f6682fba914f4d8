#include "src/cli/hash_flags.h"

static bool run(struct invocation *invocation, struct error *error)
{
    return hash_operands(invocation, invocation->flags, true, error);
}

const struct command command_hash_file = {
    .name = "hash file",
    .operands = "FILE...",
    .summary = "print the hash of a file's bytes",
    .description = "This is the hash that fetchurl takes.",
    .examples = "kiln hash file ucx-1.13.1.tar.gz\n"
                "kiln hash file --algo sha512 --format base16 README.md",
    .flags = hash_flags_table,
    .flags_size = sizeof(struct hash_flags),
    .run = run,
};
