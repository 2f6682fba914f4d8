#include "src/cli/invocation.h"
#include "src/resolve/chosen_paths.h"
#include "store/cache/key.h"
#include "store/local/commit.h"

struct sign_flags {
    char *key_file;
    struct path_choice choice;
};

#define FIELD(name) offsetof(struct sign_flags, name)

static const struct flag sign_flags_table[] = {
    {"key-file", 0, FLAG_TEXT, FIELD(key_file), "FILE", .help = "the secret key"},
    {.type = FLAG_GROUP, .offset = FIELD(choice), .group = path_choice_table},
    {0},
};

static bool run(struct invocation *invocation, struct error *error)
{
    const struct sign_flags *flags = invocation->flags;
    if (!flags->key_file)
        return error_set(error, "say which key to sign with: --key-file FILE");
    AUTO_SIGNER signer = {.signs_unsandboxed = invocation->settings.cache.sign_unsandboxed};
    AUTO_STRINGS files = {0}, paths = {0};
    AUTO_PATH_INFOS infos = {0};
    struct store *store = NULL;
    strings_add(&files, flags->key_file);
    if (!signer_add_files(&signer, &files, error) || !invocation_store(invocation, &store, error) ||
        !invocation_chosen_paths(invocation, &flags->choice, &paths, error))
        return false;
    VECTOR_EACH (path, &paths) {
        AUTO_PATH_INFO info = {0};
        if (!store_query(store, *path, &info, NULL, error))
            return false;
        signer_sign(&signer, &info, invocation->reporter);
        VECTOR_PUSH(&infos, TAKE(info));
    }
    return store_add_signatures(store, infos.items, infos.count, error);
}

const struct command command_store_sign = {
    .name = "store sign",
    .operands = "[INSTALLABLE...]",
    .summary = "sign store paths with a secret key",
    .description =
        "The signatures are kept in this store, and `kiln copy` carries them along, also\n"
        "to a cache that has the paths already.",
    .examples = "kiln store sign --key-file team.secret --recursive ./result",
    .flags = sign_flags_table,
    .flags_size = sizeof(struct sign_flags),
    .run = run,
};
