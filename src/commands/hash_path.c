#include "src/cli/hash_flags.h"

struct hash_path_flags {
    bool flat;
    struct hash_flags hash;
};

#define FIELD(name) offsetof(struct hash_path_flags, name)

static const struct flag hash_path_flags_table[] = {
    {"mode", 0, FLAG_CUSTOM, FIELD(flat), "MODE", "nar", .apply = hash_mode_apply,
     .help = "'nar', or 'flat' for the bytes of one file"},
    {.type = FLAG_GROUP, .offset = FIELD(hash), .group = hash_flags_table},
    {0},
};

static bool run(struct invocation *invocation, struct error *error)
{
    const struct hash_path_flags *flags = invocation->flags;
    return hash_operands(invocation, &flags->hash, flags->flat, error);
}

const struct command command_hash_path = {
    .name = "hash path",
    .operands = "PATH...",
    .summary = "print the hash of a directory, file or link, as an archive",
    .description = "This is the hash that fetchTarball and recursive fixed outputs take. A link\n"
                   "is hashed as a link; add a slash to hash the directory that it leads to.",
    .examples = "kiln hash path ./src\n"
                "kiln hash path --format nix32 ./result/",
    .flags = hash_path_flags_table,
    .flags_size = sizeof(struct hash_path_flags),
    .run = run,
};
