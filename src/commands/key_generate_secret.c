#include <stdio.h>

#include "src/cli/command.h"
#include "store/cache/key.h"

struct generate_flags {
    char *name;
};

static const struct flag generate_flags_table[] = {
    {"key-name", 0, FLAG_TEXT, offsetof(struct generate_flags, name), "NAME",
     .help = "what signatures will call the key, such as cache.example.org-1"},
    {0},
};

static bool run(struct invocation *invocation, struct error *error)
{
    const struct generate_flags *flags = invocation->flags;
    struct secret_key key;
    if (!flags->name) {
        error_set(error, "the key needs a name");
        return error_hint(error, "give one with --key-name, such as cache.example.org-1");
    }
    if (!secret_key_generate(flags->name, &key, error))
        return false;
    AUTO_FREE char *text = secret_key_text(&key);
    puts(text);
    return true;
}

const struct command command_key_generate_secret = {
    .name = "key generate-secret",
    .summary = "make a key for signing store paths",
    .description = "Prints a new Ed25519 secret key, in Nix's format. Keep it where only you can\n"
                   "read it.",
    .examples = "kiln key generate-secret --key-name team-1 > team.secret",
    .flags = generate_flags_table,
    .flags_size = sizeof(struct generate_flags),
    .run = run,
};
