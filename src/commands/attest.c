#include <stdio.h>

#include "src/cli/invocation.h"
#include "src/resolve/installable.h"
#include "store/format/store_path.h"
#include "store/realise/attest.h"
#include "store/util/interrupt.h"
#include "store/util/json.h"

struct attest_flags {
    struct evaluation_flags evaluation;
    char *cache;
    char *to;
    char *key_file;
    bool json;
};

#define FIELD(name) offsetof(struct attest_flags, name)

static const struct flag attest_flags_table[] = {
    {"cache", 0, FLAG_TEXT, FIELD(cache), "URL",
     .help = "the cache to compare with, and to sign in"},
    {"key-file", 0, FLAG_TEXT, FIELD(key_file), "FILE",
     .help = "your secret key; without one, only compare"},
    {"to", 0, FLAG_TEXT, FIELD(to), "URL",
     .help = "leave that cache alone, and publish the signed results in this one"},
    {"json", 0, FLAG_SWITCH, FIELD(json), .help = "print the verdicts as JSON"},
    {.type = FLAG_GROUP, .offset = FIELD(evaluation), .group = evaluation_flags_table},
    {0},
};

static const char *const verdicts[] = {
    [STANDING_ABSENT] = "absent", [STANDING_SAME] = "agrees", [STANDING_DIFFERENT] = "differs"};

static bool find_derivations(struct invocation *invocation, struct derived_paths *wanted,
                             struct error *error)
{
    const struct attest_flags *flags = invocation->flags;
    AUTO_INSTALLABLES installables = {0};
    if (!installables_resolve(invocation, &flags->evaluation, &invocation->operands, &installables,
                              error))
        return false;
    VECTOR_EACH (installable, &installables) {
        /* The deriver that a cache names is unsigned, so it is nothing to build on. */
        if (!store_path_is_derivation(installable->target.path)) {
            error_set(error, "cannot rebuild '%s' from its path alone", installable->label);
            return error_hint(error, "name the package, or its .drv file");
        }
        VECTOR_PUSH(wanted, TAKE(installable->target));
    }
    return true;
}

/* What was only needed for building is of no interest unless the cache has it. */
static bool present(struct invocation *invocation, struct cache *cache,
                    const struct comparison *comparison, size_t *counts, struct error *error)
{
    const struct attest_flags *flags = invocation->flags;
    AUTO_JSON *json = json_object();
    progress_stop(invocation->reporter);
    VECTOR_EACH (item, comparison) {
        AUTO_BUFFER report = {0};
        counts[item->standing]++;
        if (item->standing == STANDING_DIFFERENT &&
            !attest_explain(invocation->store, cache, item, &report, error))
            return false;
        json_t *entry = json_pack("{ss, ss}", "verdict", verdicts[item->standing], "narHash",
                                  hash_text(&item->ours->nar_hash, HASH_SRI).text);
        if (item->standing != STANDING_ABSENT)
            json_object_set_new(entry, "cacheNarHash",
                                json_string(hash_text(&item->theirs.info.nar_hash, HASH_SRI).text));
        if (report.length)
            json_object_set_new(entry, "difference", json_string(report.data));
        json_object_set_new(json, item->ours->path, entry);
        if (!flags->json && item->standing != STANDING_ABSENT)
            printf("%-7s %s\n%s", verdicts[item->standing], item->ours->path, buffer_text(&report));
    }
    if (flags->json)
        json_print(json);
    return true;
}

static bool sign_in_place(const struct publication *publication,
                          const struct comparison *comparison, struct error *error)
{
    AUTO_SIGNER signer = {0};
    size_t amended = 0;
    if (!publication_signer(publication, &signer, error) ||
        (signer.keys.count &&
         !comparison_add_signatures(publication->cache, comparison, &signer, &amended, error)))
        return false;
    if (signer.keys.count)
        report(publication->cache->reporter, REPORT_NOTICE, "added a signature to %zu %s", amended,
               amended == 1 ? "path" : "paths");
    return true;
}

static bool publish_agreed(const struct publication *publication,
                           const struct comparison *comparison, struct error *error)
{
    AUTO_STRINGS paths = {0};
    VECTOR_EACH (item, comparison) {
        if (item->standing == STANDING_SAME)
            strings_add(&paths, item->ours->path);
    }
    return publish(publication, &paths, error);
}

static bool run(struct invocation *invocation, struct error *error)
{
    const struct attest_flags *flags = invocation->flags;
    if (!flags->cache)
        return error_set(error, "say which cache to compare with: --cache URL");
    invocation->settings.cache.substitute = false;
    if (flags->key_file)
        strings_add(&invocation->settings.cache.secret_key_files, flags->key_file);

    const struct build_context *context = NULL;
    struct publication theirs = {0}, own = {0};
    AUTO_DERIVED_PATHS wanted = {0};
    if (!invocation_build_context(invocation, &context, error) ||
        !invocation_publication(invocation, flags->cache, false, &theirs, error) ||
        (flags->to && !invocation_publication(invocation, flags->to, true, &own, error)) ||
        !find_derivations(invocation, &wanted, error))
        return false;

    interrupt_catch();
    AUTO_PATH_INFOS outputs = {0};
    AUTO_COMPARISON comparison = {0};
    size_t counts[ARRAY_LENGTH(verdicts)] = {0};
    if (!attest_rebuild(context, &wanted, &outputs, error))
        return false;
    path_infos_sort(&outputs);
    if (!comparison_make(theirs.cache, &outputs, &comparison, error) ||
        !present(invocation, theirs.cache, &comparison, counts, error) ||
        !(flags->to ? publish_agreed(&own, &comparison, error)
                    : sign_in_place(&theirs, &comparison, error)))
        return false;

    if (counts[STANDING_DIFFERENT]) {
        error_set(error, "the cache has other bits for %zu of %zu paths",
                  counts[STANDING_DIFFERENT], counts[STANDING_DIFFERENT] + counts[STANDING_SAME]);
        error_hint(error, "`kiln build --rebuild` shows whether the build itself varies");
        return build_failure(error, BUILD_NOT_REPRODUCED);
    }
    return counts[STANDING_SAME] ||
           error_set(error, "'%s' has none of these paths", theirs.cache->address.shown);
}

const struct command command_attest = {
    .name = "attest",
    .operands = "[INSTALLABLE...]",
    .summary = "rebuild packages, compare with a cache, and sign where they agree",
    .description =
        "Builds the packages and everything that goes into them, taking nothing from any\n"
        "cache. Where the cache has the same bits, your signature is added to its narinfo,\n"
        "for those who use --signatures-needed. Where it has others, the difference is\n"
        "shown, nothing is signed for that path, and the exit status is 104.",
    .examples = "kiln attest --cache file:///shared/cache --key-file ada.secret mylib\n"
                "kiln attest --cache https://cache.example.org -f '<kiln>' examples.hello",
    .flags = attest_flags_table,
    .flags_size = sizeof(struct attest_flags),
    .run = run,
};
