#include "store/realise/outputs.h"

#include "store/format/mentions.h"
#include "store/format/nar.h"
#include "store/format/scanner.h"
#include "store/local/add.h"
#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"

/* A builder with the host's network can pass an open file to a process outside, over an abstract
 * socket. That process could write to it after it was hashed, but not to a copy. */
static bool renew(const struct attempt *attempt, struct product *product, struct error *error)
{
    const char *name = path_base_name(product->tree);
    AUTO_NAR_UNPACKER *copy = nar_unpacker_new(attempt->staging.descriptor, name);
    if (!nar_write(AT_FDCWD, product->tree, NULL, nar_unpacker_sink(copy), error) ||
        !nar_unpacker_finish(copy, error) || !tree_remove(AT_FDCWD, product->tree, error))
        return false;
    AUTO_FREE char *original = product->tree;
    product->tree = path_join(attempt->staging.path, name);
    return true;
}

static bool check_fixed(const struct recipe *recipe, struct product *product, struct error *error)
{
    const struct content_address *fixed = &recipe->derivation.fixed;
    struct hash actual;
    if (!store_tree_hash(product->tree, &product->info.nar_hash, fixed, &actual, error)) {
        if (fixed->method == CONTENT_FLAT && !error->system_code)
            error_hint(error, "for anything else, set outputHashMode = \"recursive\"");
        error_context(error, "the output of '%s' is refused", recipe->path);
        return build_failure(error, BUILD_FAILED);
    }
    if (!hash_equal(&actual, &fixed->hash)) {
        error_set(error,
                  "hash mismatch in the fixed output of '%s':\n  expected: %s\n    actual: %s",
                  recipe->path, hash_text(&fixed->hash, HASH_SRI).text,
                  hash_text(&actual, HASH_SRI).text);
        error_hint(error, "nothing was stored; if the new contents are right, pin the actual hash");
        return build_failure(error, BUILD_HASH_MISMATCH);
    }
    if (product->info.references.count) {
        const char *reference = product->info.references.items[0];
        AUTO_FREE char *place = product_locate(product, reference);
        error_set(error, "the fixed output of '%s' may refer to no store path, but names '%s'%s",
                  recipe->path, reference, place);
        return build_failure(error, BUILD_FAILED);
    }
    product->info.content_address = text_copy(content_address_text(fixed).text);
    return true;
}

static bool measure(struct product *product, const struct strings *candidates, struct error *error)
{
    struct hasher hasher = hasher_start(HASH_SHA256);
    AUTO_SCANNER *scanner = scanner_new(candidates);
    struct tee_sink both = tee_sink(&hasher.sink, scanner_sink(scanner));
    if (!nar_write(AT_FDCWD, product->tree, NULL, candidates->count ? &both.sink : &hasher.sink,
                   error))
        return false;
    product->info.nar_size = hasher.length;
    product->info.nar_hash = hasher_finish(&hasher);
    scanner_collect(scanner, &product->info.references);
    return true;
}

static bool examine(const struct attempt *attempt, struct product *product,
                    const struct strings *candidates, struct error *error)
{
    const struct recipe *recipe = &attempt->job->recipe;
    bool fixed = derivation_is_fixed(&recipe->derivation);
    if (!file_exists(AT_FDCWD, product->tree)) {
        error_set(error, "the builder of '%s' succeeded, but did not create its output '%s'",
                  recipe->path, product->name);
        error_hint(error, "it must write to $%s; for its log, run 'kiln log %s'", product->name,
                   recipe->path);
        return build_failure(error, BUILD_FAILED);
    }
    const json_t *discards = json_object_get(recipe->structured, "unsafeDiscardReferences");
    static const struct strings none = {0};
    if (json_is_true(json_object_get(discards, product->name)))
        candidates = &none;
    if (!tree_canonicalise(AT_FDCWD, product->tree, NULL, error) ||
        (fixed && !attempt->builtin && !renew(attempt, product, error)) ||
        !measure(product, candidates, error)) {
        error_context(error, "the output '%s' of '%s' is refused", product->name, recipe->path);
        return build_failure(error, BUILD_FAILED);
    }
    product->info.deriver = text_copy(recipe->path);
    product->info.built_here = true;
    product->info.unsandboxed = attempt->unconfined;
    return !fixed || check_fixed(recipe, product, error);
}

bool products_examine(struct attempt *attempt, struct error *error)
{
    AUTO_STRINGS candidates = {0};
    strings_add_all(&candidates, &attempt->closure);
    if (!derivation_is_fixed(&attempt->job->recipe.derivation))
        VECTOR_EACH (product, &attempt->products)
            strings_add(&candidates, product->info.path);
    strings_make_set(&candidates);
    VECTOR_EACH (product, &attempt->products)
        if (!examine(attempt, product, &candidates, error))
            return false;
    return true;
}

char *product_locate(const struct product *product, const char *path)
{
    AUTO_STRINGS sought = {0};
    AUTO_MENTIONS mentions = {0};
    AUTO_ERROR ignored = {0};
    strings_add(&sought, path);
    mentions_find(AT_FDCWD, product->tree, &sought, &mentions, &ignored);
    if (mentions.count == 0 || !*mentions.items[0].file)
        return text_copy("");
    if (mentions.count == 1)
        return text_format(" (in %s)", mentions.items[0].file);
    return text_format(" (in %s and %zu more)", mentions.items[0].file, mentions.count - 1);
}
