#include "store/realise/repair.h"

#include "store/cache/substituter.h"
#include "store/format/derived_path.h"
#include "store/local/gc/roots.h"
#include "store/local/verify.h"
#include "store/realise/realise.h"
#include "store/util/interrupt.h"
#include "store/util/text.h"

bool repair_replace_outputs(const struct build_run *run, struct error *error)
{
    struct store *store = run->context->store;
    AUTO_VECTOR(struct store_entry) entries = {0};
    VECTOR_EACH (output, &run->outputs) {
        AUTO_PATH_INFO stored = {0};
        AUTO_ERROR damage = {0};
        bool valid = false;
        if (!store_query(store, output->info.path, &stored, &valid, error))
            return false;
        if (valid && store_contents_match(store, &stored, &damage))
            continue;
        /* Signatures hold for as long as the bits are the same. */
        if (valid && hash_equal(&stored.nar_hash, &output->info.nar_hash)) {
            strings_add_all(&output->info.signatures, &stored.signatures);
            output->info.reproduced = true;
        }
        VECTOR_PUSH(&entries, (struct store_entry){&output->info, output->tree, .replace = true});
    }
    return store_commit(store, entries.items, entries.count, error);
}

static bool substitute(const struct build_context *context, const char *path, bool *done,
                       struct error *error)
{
    AUTO_STRINGS wanted = {0};
    AUTO_STRINGS failed = {0};
    strings_add(&wanted, path);
    struct substitution_options options = {.width = 1, .repair = true};
    if (!substituter_fetch(context->substituter, &wanted, options, &failed, error))
        return false;
    *done = failed.count == 0;
    return true;
}

/* No signature covers the deriver of a download, so it may name any derivation. */
static bool is_buildable(struct store *store, const struct path_info *info, bool *buildable,
                         struct error *error)
{
    bool valid = false;
    AUTO_DERIVATION_ATTRS attrs = {0};
    if (info->deriver && (!store_add_temporary_root(store, info->deriver, error) ||
                          !store_is_valid(store, info->deriver, &valid, error)))
        return false;
    if (valid && !derivation_attrs_load(store, info->deriver, &attrs, error))
        return false;
    *buildable = false;
    VECTOR_EACH (output, &attrs.derivation.outputs)
        *buildable |= text_equal(output->path, info->path);
    return true;
}

static bool rebuild(const struct build_context *context, const struct path_info *info,
                    struct error *error)
{
    bool buildable = false;
    if (!is_buildable(context->store, info, &buildable, error))
        return false;
    if (!buildable) {
        error_set(error, "no cache has it, and the store has no derivation that builds it");
        return error_hint(error, "evaluate the expression that gave it, restore it with 'kiln "
                                 "store add --repair', or remove it with 'kiln "
                                 "store delete --with-referrers' and build again");
    }
    struct build_context repairing = *context;
    repairing.repair = true;
    AUTO_DERIVED_PATHS wanted = {0};
    VECTOR_PUSH(&wanted, (struct derived_path){text_copy(info->deriver), .is_built = true});
    return realise_again(&repairing, &wanted, error);
}

static bool repair_path(const struct build_context *context, const char *path, struct error *error)
{
    AUTO_PATH_INFO info = {0};
    AUTO_ERROR damage = {0};
    if (!store_query(context->store, path, &info, NULL, error))
        return false;
    /* Rebuilding another output of its derivation may have repaired it. */
    bool done = store_contents_match(context->store, &info, &damage);
    return done ||
           (substitute(context, path, &done, error) && (done || rebuild(context, &info, error)));
}

bool repair_paths(const struct build_context *context, const struct derived_paths *damaged,
                  struct error *error)
{
    AUTO_STRINGS paths = {0};
    VECTOR_EACH (each, damaged)
        strings_add(&paths, each->path);
    /* What a path was built from is older than it, and must be repaired before it is built again.
     */
    if (!store_sort_by_age(context->store, &paths, error))
        return false;
    size_t failures = 0;
    VECTOR_EACH (path, &paths) {
        if (repair_path(context, *path, error)) {
            report(context->reporter, REPORT_NOTICE, "repaired '%s'", *path);
            continue;
        }
        if (!interrupt_check(error))
            return false;
        error_context(error, "cannot repair '%s'", *path);
        report_error(context->reporter, REPORT_ERROR, error);
        error_clear(error);
        failures++;
    }
    return failures == 0 || error_set(error, "%zu of %zu damaged paths could not be repaired",
                                      failures, paths.count);
}
