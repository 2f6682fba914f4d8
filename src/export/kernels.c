/* Hugging Face kernels are built in the sandbox, by `buildKernels`. This only copies the variants.
 * Their loader refuses a variant with a file that its metadata does not list, so each replaces the
 * folder of its name as a whole. Variants that are not among them stay. */
#include <stdio.h>

#include "src/export/artifact.h"
#include "src/export/contents.h"
#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"

struct variant_copier {
    struct contents_visitor visitor;
    char *aside; /* in the export's directory */
};

static void copier_free(struct variant_copier *copier)
{
    AUTO_ERROR ignored = {0};
    tree_remove(AT_FDCWD, copier->aside, &ignored);
    free(copier->aside);
}

static bool copy_entry(struct contents_visitor *visitor, const char *file,
                       struct packed_entry entry, struct error *error)
{
    struct variant_copier *copier = CONTAINER_OF(visitor, struct variant_copier, visitor);
    if (!text_starts_with(entry.name, "build/"))
        return true;
    AUTO_FREE char *path = path_join(copier->aside, entry.name);
    if (entry.type == TREE_DIRECTORY)
        return directory_create(AT_FDCWD, path, 0777, error);
    return entry.type == TREE_FILE ? file_write(AT_FDCWD, path, entry.contents, 0666, error)
                                   : error_set(error, "'%s' is not a plain file", file);
}

static bool has_variants(const struct export_job *job, struct strings *variants)
{
    AUTO_FREE char *root = store_physical_path(job->store, job->main->info->path);
    AUTO_FREE char *folder = path_join(root, "build");
    AUTO_ERROR absent = {0};
    directory_list(AT_FDCWD, folder, variants, &absent);
    VECTOR_EACH (variant, variants) {
        AUTO_FREE char *metadata = text_format("%s/%s/metadata.json", folder, *variant);
        if (!file_exists(AT_FDCWD, metadata))
            return false;
    }
    return variants->count > 0;
}

bool export_kernels(struct export_job *job, struct error *error)
{
    AUTO_STRINGS variants = {0};
    if (!has_variants(job, &variants)) {
        error_set(error, "it has no kernel's variants in build/");
        return error_hint(error, "build it with buildKernels");
    }
    AUTO_FREE char *folder = path_join(job->request->directory, "build");
    AUTO_FREE char *stem = path_join(job->request->directory, ".kernels");
    CLEANUP(copier_free) struct variant_copier copier = {{copy_entry}, file_temporary_name(stem)};
    if (!directory_create(AT_FDCWD, folder, 0777, error) ||
        !contents_walk(job, job->main, "", &copier.visitor, error))
        return false;
    VECTOR_EACH (variant, &variants) {
        AUTO_FREE char *copy = text_format("%s/build/%s", copier.aside, *variant);
        AUTO_FREE char *place = path_join(folder, *variant);
        if (strings_contain(job->written, place))
            return artifact_refuse_repeat(place, error);
        AUTO_FREE char *former = path_join(copier.aside, *variant);
        if ((file_exists(AT_FDCWD, place) && rename(place, former) != 0) ||
            rename(copy, place) != 0)
            return error_system(error, "cannot write '%s'", place);
        strings_add(job->written, place);
    }
    return true;
}
