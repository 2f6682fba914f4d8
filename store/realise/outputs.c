#include "store/realise/outputs.h"

#include "store/format/mentions.h"
#include "store/format/nar.h"
#include "store/format/scanner.h"
#include "store/local/add.h"
#include "store/realise/builtin_table.h"
#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"

/* A builder with the host's network can pass an open file to a process outside, over an abstract
 * socket. That process could write to it after it was hashed, but not to a copy. And what was made
 * in a build-dir is probably on another file system than the store. */
static bool needs_copy(const struct build_run *run)
{
    return (derivation_is_fixed(&run->job->attrs.derivation) && !run->builtin) ||
           (run->arrival.path && !run->unconfined);
}

static bool renew(const struct build_run *run, struct build_output *output, struct error *error)
{
    const struct staging *place = run->arrival.path ? &run->arrival : &run->staging;
    const char *name = path_base_name(output->tree);
    AUTO_NAR_UNPACKER *copy = nar_unpacker_new(place->descriptor, name);
    /* In a build-dir the original stays, for --keep-failed to keep if a check refuses it. */
    bool stays = run->arrival.path && !run->unconfined;
    if (!nar_write(AT_FDCWD, output->tree, NULL, nar_unpacker_sink(copy), error) ||
        !nar_unpacker_finish(copy, error) ||
        (!stays && !tree_remove(AT_FDCWD, output->tree, error)))
        return false;
    AUTO_FREE char *original = output->tree;
    output->tree = path_join(place->path, name);
    return true;
}

static bool check_fixed(const struct derivation_attrs *attrs, struct build_output *output,
                        struct error *error)
{
    const struct content_address *fixed = &attrs->derivation.fixed;
    struct hash actual;
    if (!store_tree_hash(output->tree, &output->info.nar_hash, fixed, &actual, error)) {
        if (fixed->method == CONTENT_FLAT && !error->system_code)
            error_hint(error, "for anything else, set outputHashMode = \"recursive\"");
        error_context(error, "the output of '%s' is refused", attrs->path);
        return build_failure(error, BUILD_FAILED);
    }
    if (!hash_equal(&actual, &fixed->hash)) {
        error_set(
            error, "hash mismatch in the fixed output of '%s':\n  expected: %s\n    actual: %s",
            attrs->path, hash_text(&fixed->hash, HASH_SRI).text, hash_text(&actual, HASH_SRI).text);
        error_hint(error, "nothing was stored; if the new contents are right, pin the actual hash");
        return build_failure(error, BUILD_HASH_MISMATCH);
    }
    if (output->info.references.count) {
        const char *reference = output->info.references.items[0];
        AUTO_FREE char *place = output_locate(output, reference);
        error_set(error, "the fixed output of '%s' may refer to no store path, but names '%s'%s",
                  attrs->path, reference, place);
        return build_failure(error, BUILD_FAILED);
    }
    output->info.content_address = text_copy(content_address_text(fixed).text);
    return true;
}

static bool measure(struct build_output *output, const struct strings *candidates,
                    struct error *error)
{
    struct hasher hasher = hasher_start(HASH_SHA256);
    AUTO_SCANNER *scanner = scanner_new(candidates);
    struct tee_sink both = tee_sink(&hasher.sink, scanner_sink(scanner));
    if (!nar_write(AT_FDCWD, output->tree, NULL, candidates->count ? &both.sink : &hasher.sink,
                   error))
        return false;
    output->info.nar_size = hasher.length;
    output->info.nar_hash = hasher_finish(&hasher);
    scanner_collect(scanner, &output->info.references);
    return true;
}

static bool examine(const struct build_run *run, struct build_output *output,
                    const struct strings *candidates, struct error *error)
{
    const struct derivation_attrs *attrs = &run->job->attrs;
    bool fixed = derivation_is_fixed(&attrs->derivation);
    if (!file_exists(AT_FDCWD, output->tree)) {
        error_set(error, "the builder of '%s' succeeded, but did not create its output '%s'",
                  attrs->path, output->name);
        error_hint(error, "it must write to $%s; for its log, run 'kiln log %s'", output->name,
                   attrs->path);
        return build_failure(error, BUILD_FAILED);
    }
    const json_t *discards = json_object_get(attrs->structured, "unsafeDiscardReferences");
    static const struct strings none = {0};
    if (json_is_true(json_object_get(discards, output->name)))
        candidates = &none;
    if (!tree_canonicalise(AT_FDCWD, output->tree, NULL, error) ||
        (needs_copy(run) && !renew(run, output, error)) || !measure(output, candidates, error)) {
        error_context(error, "the output '%s' of '%s' is refused", output->name, attrs->path);
        return build_failure(error, BUILD_FAILED);
    }
    output->info.deriver = text_copy(attrs->path);
    output->info.built_here = true;
    output->info.unsandboxed = run->unconfined || run->unenforced;
    output->info.sandbox = run->sandbox;
    return !fixed || check_fixed(attrs, output, error);
}

bool outputs_examine(struct build_run *run, struct error *error)
{
    AUTO_STRINGS candidates = {0};
    strings_add_all(&candidates, &run->closure);
    /* What is pinned by a hash cannot name its own path, which follows from that hash. */
    const struct derivation *derivation = &run->job->attrs.derivation;
    const struct builtin_builder *builtin = builtin_find(derivation->builder);
    if (!derivation_is_fixed(derivation) && !(builtin && builtin->fetches_input))
        VECTOR_EACH (output, &run->outputs)
            strings_add(&candidates, output->info.path);
    strings_make_set(&candidates);
    VECTOR_EACH (output, &run->outputs)
        if (!examine(run, output, &candidates, error))
            return false;
    return true;
}

char *output_locate(const struct build_output *output, const char *path)
{
    AUTO_STRINGS sought = {0};
    AUTO_MENTIONS mentions = {0};
    AUTO_ERROR ignored = {0};
    strings_add(&sought, path);
    mentions_find(AT_FDCWD, output->tree, &sought, &mentions, &ignored);
    if (mentions.count == 0 || !*mentions.items[0].file)
        return text_copy("");
    if (mentions.count == 1)
        return text_format(" (in %s)", mentions.items[0].file);
    return text_format(" (in %s and %zu more)", mentions.items[0].file, mentions.count - 1);
}
