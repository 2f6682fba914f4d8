#include <stdio.h>

#include "src/cli/invocation.h"
#include "src/output/rebuild_report.h"
#include "src/resolve/installable.h"
#include "store/cache/derivation_index.h"
#include "store/format/store_path.h"
#include "store/local/gc/roots.h"
#include "store/util/file.h"
#include "store/util/text.h"

struct why_rebuild_flags {
    char *against;
    bool json;
    struct evaluation_flags evaluation;
};

/* Where earlier builds and their .drv files are looked for. */
struct past {
    struct derivation_reader reader;
    struct store *store;
    struct substituter *caches;
};

static bool read_derivation(struct derivation_reader *reader, const char *path, struct buffer *text,
                            bool *found, struct error *error)
{
    struct past *past = CONTAINER_OF(reader, struct past, reader);
    if (!store_add_temporary_root(past->store, path, error) ||
        !store_is_valid(past->store, path, found, error))
        return false;
    if (!*found)
        return derivation_index_read(past->caches, path, text, found, error);
    AUTO_FREE char *file = store_physical_path(past->store, path);
    return file_read(AT_FDCWD, file, DERIVATION_SIZE_LIMIT, text, error);
}

static bool names_cache(const char *against)
{
    return against && strstr(against, "://");
}

struct baseline {
    char *derivation;
    const char *description;
};

static bool baseline_from_path(struct past *past, const char *typed, struct baseline *baseline,
                               struct error *error)
{
    baseline->description = typed;
    if (!store_resolve(past->store, typed, &baseline->derivation, error))
        return false;
    if (store_path_is_derivation(baseline->derivation))
        return true;
    AUTO_FREE char *output = TAKE(baseline->derivation);
    AUTO_PATH_INFO info = {0};
    if (!store_query(past->store, output, &info, NULL, error))
        return false;
    baseline->derivation = TAKE(info.deriver);
    return baseline->derivation || error_set(error, "no known derivation built '%s'", output);
}

/* The newest of `builds`, unless the derivation itself is among them. */
static struct baseline choose(const struct strings *builds, const char *derivation,
                              const char *description)
{
    const char *chosen = strings_contain(builds, derivation) ? derivation : builds->items[0];
    return (struct baseline){text_copy(chosen), description};
}

static bool find_baseline(struct past *past, const char *derivation, const char *against,
                          struct baseline *baseline, struct error *error)
{
    if (against && !names_cache(against))
        return baseline_from_path(past, against, baseline, error);
    const char *name = store_path_name(derivation);
    AUTO_STRINGS here = {0};
    AUTO_STRINGS cached = {0};
    if (!against && !store_earlier_builds(past->store, name, &here, error))
        return false;
    /* For what is built here already, the question left is why no cache has it. */
    bool asks_caches = here.count == 0 || strings_contain(&here, derivation);
    if (asks_caches && !derivation_index_earlier_builds(past->caches, name, &cached, error))
        return false;
    if (cached.count)
        *baseline = choose(&cached, derivation, "the cache's build");
    else if (here.count)
        *baseline = choose(&here, derivation, "its build in this store");
    if (baseline->derivation)
        return true;
    error_set(error, "there is no earlier build of %.*s to compare with",
              SLICE_PRINT(store_name_without_version(name)));
    return error_hint(error, "name one with --against; a cache lists its builds if they were "
                             "copied with --with-derivations");
}

/* Adds to `results` if that is not NULL, and otherwise prints. */
static bool explain(struct past *past, const char *derivation, const char *against, json_t *results,
                    struct error *error)
{
    AUTO_FREE struct baseline baseline = {0};
    AUTO_CHANGES changes = {0};
    if (!find_baseline(past, derivation, against, &baseline, error) ||
        !changes_find(&past->reader, baseline.derivation, derivation, &changes, error))
        return false;
    if (results) {
        json_array_append_new(results, json_pack("{ss ss so}", "derivation", derivation, "against",
                                                 baseline.derivation, "changes",
                                                 rebuild_report_json(&changes)));
        return true;
    }
    AUTO_BUFFER causes = {0};
    if (!rebuild_report_text(past->store, &changes, &causes, error))
        return false;
    printf("%.*s %s %s%s\n%s", SLICE_PRINT(rebuild_report_package(derivation)),
           changes.count ? "differs from" : "is the same as", baseline.description,
           changes.count ? ", because" : "", buffer_text(&causes));
    return true;
}

static bool run(struct invocation *invocation, struct error *error)
{
    const struct why_rebuild_flags *flags = invocation->flags;
    const struct build_context *context = NULL;
    AUTO_INSTALLABLES installables = {0};
    AUTO_STRINGS derivations = {0};
    if (!invocation_build_context(invocation, &context, error) ||
        !installables_resolve(invocation, &flags->evaluation, &invocation->operands, &installables,
                              error) ||
        !installables_paths(invocation, &installables, true, &derivations, error))
        return false;

    struct past past = {{read_derivation}, context->store, context->substituter};
    if (names_cache(flags->against) && !substituter_insist_on(past.caches, flags->against, error))
        return false;
    AUTO_JSON *results = flags->json ? json_array() : NULL;
    VECTOR_EACH (derivation, &derivations)
        if (!explain(&past, *derivation, flags->against, results, error))
            return false;
    if (results)
        json_print(results);
    return true;
}

#define FIELD(name) offsetof(struct why_rebuild_flags, name)

static const struct flag flags[] = {
    {"against", 0, FLAG_TEXT, FIELD(against), "PATH|URL",
     .help = "compare with this result or .drv file, or with the latest build in this cache"},
    {"json", 0, FLAG_SWITCH, FIELD(json), .help = "print JSON"},
    {.type = FLAG_GROUP, .offset = FIELD(evaluation), .group = evaluation_flags_table},
    {0},
};

const struct command command_why_rebuild = {
    .name = "why-rebuild",
    .operands = "[INSTALLABLE...]",
    .summary = "name the root cause of a rebuild or a cache miss",
    .description =
        "Compares a package with its last build in this store, or else in the caches. It\n"
        "tells what was changed, and leaves out the hashes that merely followed.",
    .examples = "kiln why-rebuild -f '<kiln>' examples.cuda-saxpy\n"
                "kiln why-rebuild --against https://cache.example.org",
    .flags = flags,
    .flags_size = sizeof(struct why_rebuild_flags),
    .run = run,
};
