#include "store/realise/attest.h"

#include "store/cache/download.h"
#include "store/explain/output_diff.h"
#include "store/local/commit.h"
#include "store/realise/realise.h"
#include "store/util/interrupt.h"
#include "store/util/path.h"
#include "store/util/text.h"

/* The derivations at and below `wanted` that have no fixed output, with all their outputs. */
static bool gather(struct store *store, const struct derived_paths *wanted,
                   struct derived_paths *builds, struct error *error)
{
    AUTO_MAP seen = {0};
    VECTOR_EACH (item, wanted)
        map_add(&seen, item->path);
    for (size_t i = 0; i < seen.count; i++) {
        AUTO_DERIVATION_ATTRS attrs = {0};
        if (!derivation_attrs_load(store, seen.items[i].key, &attrs, error))
            return false;
        if (derivation_is_fixed(&attrs.derivation))
            continue;
        VECTOR_PUSH(builds, (struct derived_path){text_copy(attrs.path), .is_built = true});
        VECTOR_EACH (input, &attrs.derivation.inputs)
            map_add(&seen, input->path);
    }
    return true;
}

/* Appends the records of the outputs, and to `foreign` the derivations of those that this store has
 * only downloaded, or built without the sandbox: what rests on them would be signed too. */
static bool survey(const struct build_context *context, const struct derived_paths *builds,
                   struct path_infos *outputs, struct derived_paths *foreign, struct error *error)
{
    struct store *store = context->store;
    AUTO_MAP seen = {0}; /* derivations that differ only in how they download share outputs */
    VECTOR_EACH (build, builds) {
        AUTO_DERIVATION_ATTRS attrs = {0};
        if (!derivation_attrs_load(store, build->path, &attrs, error))
            return false;
        bool own = true;
        VECTOR_EACH (output, &attrs.derivation.outputs) {
            AUTO_PATH_INFO info = {0};
            if (!map_add(&seen, output->path))
                continue;
            if (!store_query(store, output->path, &info, NULL, error))
                return false;
            bool doubtful = info.unsandboxed && context->settings->sandbox;
            own = own && ((info.built_here && !doubtful) || info.reproduced);
            VECTOR_PUSH(outputs, TAKE(info));
        }
        if (!own)
            VECTOR_PUSH(foreign, (struct derived_path){text_copy(build->path), .is_built = true});
    }
    return true;
}

bool attest_rebuild(const struct build_context *context, const struct derived_paths *wanted,
                    struct path_infos *outputs, struct error *error)
{
    AUTO_DERIVED_PATHS builds = {0}, foreign = {0};
    if (!gather(context->store, wanted, &builds, error) || !realise(context, &builds, error) ||
        !survey(context, &builds, outputs, &foreign, error))
        return false;
    if (foreign.count == 0)
        return true;
    path_infos_free(outputs);
    if (!realise_again(context, &foreign, error))
        return false;
    derived_paths_free(&foreign);
    if (!survey(context, &builds, outputs, &foreign, error))
        return false;
    if (foreign.count == 0)
        return true;
    error_set(error, "the store did not record '%s' as reproduced", foreign.items[0].path);
    return error_hint(error,
                      "a rebuild in the traced sandbox counts only on a kernel with Landlock");
}

bool attest_explain(struct store *store, struct cache *cache, const struct compared_path *item,
                    struct buffer *report, struct error *error)
{
    if (hash_equal(&item->ours->nar_hash, &item->theirs.info.nar_hash)) {
        buffer_append_text(report, "  the hash is the same, but not the size or the references\n");
        return true;
    }
    AUTO_STAGING staging = {0};
    AUTO_ERROR failure = {0};
    if (!staging_create(store, &staging, error))
        return false;
    if (!cache_download(cache, &item->theirs, staging.descriptor, "theirs", NULL, &failure)) {
        buffer_format(report, "  the cache's copy cannot be examined: %s\n", failure.message);
        return interrupt_check(error);
    }
    AUTO_FREE char *theirs = path_join(staging.path, "theirs");
    AUTO_FREE char *ours = store_physical_path(store, item->ours->path);
    return difference_explain(theirs, ours, report, error);
}
