#include "src/cli/invocation.h"
#include "src/resolve/installable.h"
#include "src/resolve/realise.h"
#include "store/cache/substituter.h"
#include "store/local/gc/roots.h"
#include "store/util/interrupt.h"

struct copy_flags {
    struct evaluation_flags evaluation;
    char *to;
    char *from;
    bool all;
    bool standard_input;
    bool derivation;
    bool with_derivations;
    bool check_signatures;
    bool repair;
};

#define FIELD(name) offsetof(struct copy_flags, name)

static const struct flag copy_flags_table[] = {
    {"to", 0, FLAG_TEXT, FIELD(to), "URL", .help = "the cache, or the other store, to copy to"},
    {"from", 0, FLAG_TEXT, FIELD(from), "URL", .help = "the one to copy from"},
    {"all", 0, FLAG_SWITCH, FIELD(all), .help = "copy everything in this store"},
    {"stdin", 0, FLAG_SWITCH, FIELD(standard_input),
     .help = "read more installables from standard input"},
    {"derivation", 0, FLAG_SWITCH, FIELD(derivation),
     .help = "copy the .drv files and their sources, not the outputs"},
    {"with-derivations", 0, FLAG_SWITCH, FIELD(with_derivations),
     .help = "also publish the .drv files, without sources, for why-rebuild"},
    {"check-sigs", 0, FLAG_SWITCH, FIELD(check_signatures), .initial = "true",
     .help = "let only trusted paths into a store"},
    {"repair", 0, FLAG_SWITCH, FIELD(repair), .help = "replace what is already there"},
    {.type = FLAG_GROUP, .offset = FIELD(evaluation), .group = evaluation_flags_table},
    {0},
};

/* Unless they are to come from a cache, they are then valid and held. */
static bool choose_paths(struct invocation *invocation, struct store *store, struct strings *paths,
                         struct error *error)
{
    const struct copy_flags *flags = invocation->flags;
    if (flags->all)
        return store_list(store, paths, error) && store_add_temporary_roots(store, paths, error);
    if (flags->standard_input && !installables_read_operands(&invocation->operands, error))
        return false;
    if (flags->standard_input && invocation->operands.count == 0)
        return true;

    AUTO_INSTALLABLES installables = {0};
    /* Whoever builds against a package needs its `dev` too. What a cache has is not ours to say. */
    struct installable_request request = {&flags->evaluation, &invocation->operands,
                                          .all_outputs = !flags->from};
    if (!installables_find(invocation, &request, &installables, error) ||
        !installables_paths(invocation, &installables, flags->derivation, paths, error))
        return false;
    strings_make_set(paths);
    if (flags->from)
        return true;
    if (flags->derivation)
        return store_add_temporary_roots(store, paths, error);
    AUTO_DERIVED_PATHS wanted = {0};
    VECTOR_EACH (installable, &installables)
        VECTOR_PUSH(&wanted, TAKE(installable->target));
    return invocation_realise(invocation, &wanted, error);
}

static bool copy_into(struct invocation *invocation, struct store *store, const char *from,
                      const struct strings *paths, struct error *error)
{
    const struct copy_flags *flags = invocation->flags;
    struct settings *settings = &invocation->settings;
    settings->cache.require_signatures &= flags->check_signatures;
    AUTO_SUBSTITUTER *substituter = substituter_open(
        &settings->cache, store, invocation->context->fetcher, invocation->reporter);
    struct substitution_options options = {settings->build.max_substitution_jobs,
                                           .repair = flags->repair};
    AUTO_STRINGS failed = {0};
    if (!substituter_insist_on(substituter, from, error) ||
        !substituter_fetch(substituter, paths, options, &failed, error))
        return false;
    if (failed.count == 0)
        return true;
    AUTO_FREE char *reasons = substituter_explain(substituter, failed.items[0]);
    error_set(error, "cannot copy '%s':\n%s", failed.items[0], reasons);
    if (failed.count > 1)
        error_set(error, "%s\nnor %zu more of the paths", error->message, failed.count - 1);
    if (store != invocation->store)
        error_hint(error, "a bare path is another store, which takes only what is signed, "
                          "or --no-check-sigs; for a cache, write file:///FOLDER");
    return false;
}

static bool check_flags(const struct invocation *invocation, struct error *error)
{
    const struct copy_flags *flags = invocation->flags;
    if (!flags->to && !flags->from)
        return error_set(error, "say where to copy, with --to URL or --from URL");
    if (flags->all && (flags->from || flags->standard_input || invocation->operands.count))
        return error_set(error, "--all means all of this store, and takes no --from and no paths");
    if (flags->with_derivations && !flags->to)
        return error_set(error, "--with-derivations needs --to");
    return true;
}

static bool run(struct invocation *invocation, struct error *error)
{
    const struct copy_flags *flags = invocation->flags;
    const struct build_context *context = NULL;
    if (!check_flags(invocation, error) || !invocation_build_context(invocation, &context, error))
        return false;
    struct store *store = context->store;
    struct publication publication = {0};
    AUTO_STRINGS paths = {0};
    if ((flags->to && !invocation_publication(invocation, flags->to, true, &publication, error)) ||
        !choose_paths(invocation, store, &paths, error))
        return false;

    interrupt_catch();
    if (flags->from && !copy_into(invocation, store, flags->from, &paths, error))
        return false;
    if (!flags->to)
        return true;
    if (publication.cache->store)
        return copy_into(invocation, publication.cache->store, store_root(store), &paths, error);
    publication.repair = flags->repair;
    publication.derivations = flags->with_derivations;
    return publish(&publication, &paths, error);
}

const struct command command_copy = {
    .name = "copy",
    .operands = "[INSTALLABLE...]",
    .summary = "copy packages and their closures to or from a binary cache",
    .description =
        "A cache is file:///FOLDER, http(s)://HOST/PATH or s3://BUCKET; a bare path is the\n"
        "root of another store. --to builds what is missing first, and signs with the key\n"
        "that the URL's secret-key parameter names. --from takes only what the\n"
        "trusted-public-keys have signed. Given both, the paths pass through this store.",
    .examples = "kiln copy --to 'file:///shared/cache?secret-key=team.secret' ./result\n"
                "kiln copy --to 's3://builds?region=eu-west-1' -f '<kiln>' examples.hello\n"
                "kiln copy --from https://cache.example.org /nix/store/HASH-hello-1.0",
    .flags = copy_flags_table,
    .flags_size = sizeof(struct copy_flags),
    .run = run,
};
