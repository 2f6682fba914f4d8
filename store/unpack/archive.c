/* builtin:archive-1 unpacks one archive as it is, and adds the list of its files.
 *
 * Its one input is the derivation that would download the archive. That keeps addresses out of its
 * store path, but the input is not built: unless the store has the archive already, this builder
 * downloads it, and does not keep it.
 *
 * Its output is a function of the archive alone, for all time: tests/cli/linking.bats holds golden
 * hashes, and a change that alters them needs a builder with a new name. */
#include "store/builtin/fetchurl.h"
#include "store/fetch/unpack.h"
#include "store/fetch/zip.h"
#include "store/local/gc/roots.h"
#include "store/unpack/conda/placeholders.h"
#include "store/unpack/file_list.h"
#include "store/unpack/python/install.h"
#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"

#define DEBIAN_CONTROL "DEBIAN"
#define DOWNLOAD "download"

enum { PATHS_JSON_LIMIT = 1 << 30 };

static bool obtain(const struct builtin_job *job, char **file, struct error *error)
{
    const struct derivation *derivation = &job->attrs->derivation;
    AUTO_DERIVATION_ATTRS source = {0};
    if (derivation->inputs.count != 1)
        return error_set(error, "its one input must be the download of an archive");
    if (!derivation_attrs_load(job->store, derivation->inputs.items->path, &source, error))
        return false;
    const struct content_address *pin = &source.derivation.fixed;
    if (!text_equal(source.derivation.builder, builtin_fetchurl.name) ||
        pin->method != CONTENT_FLAT)
        return error_set(error, "'%s' is not the download of an archive", source.path);

    const char *stored = source.derivation.outputs.items->path;
    bool valid = false;
    if (!store_add_temporary_root(job->store, stored, error) ||
        !store_is_valid(job->store, stored, &valid, error))
        return false;
    *file =
        valid ? store_physical_path(job->store, stored) : path_join(job->directory_path, DOWNLOAD);
    return valid || fetchurl_checked(job, &source, DOWNLOAD, error);
}

static bool select_bytecode(void *context, struct unpack_entry *entry)
{
    (void)context;
    entry->transform = text_ends_with(entry->path.data, ".pyc");
    return true;
}

static bool date_bytecode(void *context, const struct unpack_entry *entry, struct buffer *contents,
                          struct error *error)
{
    (void)context, (void)entry, (void)error;
    python_date_bytecode(contents, TREE_TIME);
    return true;
}

static bool read_placeholders(const char *tree, struct placeholders *placeholders,
                              struct error *error)
{
    const struct prefix package = {.physical = (char *)tree};
    AUTO_FREE char *file = NULL;
    AUTO_BUFFER text = {0};
    if (prefix_look_up(&package, "info/paths.json", &file) != PREFIX_FILE)
        return error_set(error, "it is not a conda package, or too old a one: it has no "
                                "info/paths.json");
    return file_read(AT_FDCWD, file, PATHS_JSON_LIMIT, &text, error) &&
           placeholders_read(placeholders, buffer_slice(&text), &(struct moves){0}, error);
}

static bool unpack(const char *archive, const char *kind, int root, struct error *error)
{
    const struct unpack_options options = {
        .name = "the archive",
        .control_folder = text_equal(kind, "debian") ? DEBIAN_CONTROL : NULL,
        .select = text_equal(kind, "conda") ? select_bytecode : NULL,
        .transform = date_bytecode,
    };
    bool unpacked = false;
    return (!text_equal(kind, "wheel") || zip_unpack(archive, root, &unpacked, error)) &&
           (unpacked || unpack_archive(AT_FDCWD, archive, root, &options, error)) &&
           tree_remove(root, FILE_LIST_NAME, error);
}

static bool unpack_and_list(const struct builtin_job *job, const char *archive, struct error *error)
{
    const char *kind = builtin_attribute(job, "kind") ?: "plain";
    bool conda = text_equal(kind, "conda"), debian = text_equal(kind, "debian");
    AUTO_FREE char *tree = path_join(job->directory_path, job->entry);
    AUTO_CLOSE int root = -1;
    if (!directory_create(AT_FDCWD, tree, 0755, error) ||
        !file_open(AT_FDCWD, tree, O_DIRECTORY, &root, error) ||
        !unpack(archive, kind, root, error) ||
        /* Now, so that the commit does not wait for it to reach the disk. */
        !tree_remove(job->directory, DOWNLOAD, error))
        return false;

    CLEANUP(placeholders_free) struct placeholders placeholders = {0};
    struct file_list_options listing = {conda    ? "info"
                                        : debian ? DEBIAN_CONTROL
                                                 : NULL,
                                        &placeholders.files};
    AUTO_BUFFER list = {0};
    return (!conda || read_placeholders(tree, &placeholders, error)) &&
           file_list_print(tree, listing, &list, error) &&
           file_write(root, FILE_LIST_NAME, buffer_slice(&list), 0644, error);
}

static bool run(const struct builtin_job *job, struct error *error)
{
    AUTO_FREE char *archive = NULL;
    return obtain(job, &archive, error) && unpack_and_list(job, archive, error);
}

static bool run_on_stored(const struct builtin_job *job, struct error *error)
{
    const char *source = builtin_attribute(job, "src") ?: "";
    if (!builtin_has_input(job, source))
        return error_set(error, "its 'src' must be one of its inputs");
    AUTO_FREE char *archive = store_physical_path(job->store, source);
    return unpack_and_list(job, archive, error);
}

/* The same for an archive that is no download, such as a wheel that kiln built. */
const struct builtin_builder builtin_stored_archive = {
    .name = "builtin:stored-archive-1",
    .run = run_on_stored,
};

const struct builtin_builder builtin_archive = {
    .name = "builtin:archive-1",
    .downloads = true,
    .fetches_input = true,
    .run = run,
};
