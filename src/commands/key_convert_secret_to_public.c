#include <stdio.h>
#include <unistd.h>

#include "src/cli/command.h"
#include "store/cache/key.h"

enum { INPUT_LIMIT = 64 * 1024 };

static bool run(struct invocation *invocation, struct error *error)
{
    (void)invocation;
    AUTO_BUFFER input = {0};
    struct file_source source = file_source(STDIN_FILENO, "standard input");
    struct buffer_sink sink = buffer_sink(&input, INPUT_LIMIT);
    struct secret_key key;
    if (!source_drain(&source.source, &sink.sink, error) ||
        !secret_key_parse(buffer_slice(&input), &key, error))
        return error_context(error, "cannot read a key from standard input");
    AUTO_FREE char *text = public_key_text(&key.public);
    puts(text);
    return true;
}

const struct command command_key_convert_secret_to_public = {
    .name = "key convert-secret-to-public",
    .summary = "print the public half of a secret key",
    .description = "Reads the secret key from standard input. The result belongs in the\n"
                   "trusted-public-keys of those who use what it signs.",
    .examples = "kiln key convert-secret-to-public < team.secret",
    .flags = (const struct flag[]){{0}},
    .run = run,
};
