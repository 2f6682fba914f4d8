#include "src/export/conda_bounds.h"

#include <sys/param.h>

#include "store/elf/elf.h"
#include "store/fetch/unpack.h"
#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"

#define RUN_EXPORTS "info/run_exports.json"

enum { RUN_EXPORTS_LIMIT = 1 << 20 };

void linkage_add(const struct export_job *job, struct linkage *linkage, struct slice file)
{
    struct elf elf;
    if (!elf_open(file, &elf))
        return;
    struct slice rest = elf_rpath(&elf), item;
    while (slice_next_field(&rest, ':', &item)) {
        const struct component *component = inventory_find(&job->inventory, item);
        if (component)
            map_add(&linkage->folders, component->info->path);
    }
    for (rest = elf.dynamic_strings; slice_next_field(&rest, '\0', &item);) {
        uint64_t level = 0;
        if (slice_skip_prefix(&item, "GLIBCXX_3.4.") && slice_to_unsigned(item, &level))
            linkage->libstdcxx = MAX(linkage->libstdcxx, (unsigned)level);
    }
}

static bool parse_download(const struct derivation *download, struct conda_address *address)
{
    return conda_address_parse(derivation_variable(download, "url") ?: "", address);
}

/* GCC's libraries serve whatever an earlier GCC built, and are often newer than the compiler. */
static char *bound_by_compiler(const struct map *downloads, struct conda_address archive,
                               const struct linkage *linkage)
{
    unsigned long major = 0;
    struct conda_address other;
    VECTOR_EACH (download, downloads)
        if (parse_download(download->value, &other) && slice_is(other.name, "gcc_impl_linux-64"))
            major = MAX(major, strtoul(other.version.data, NULL, 10));
    /* Unless the linker chose a later symbol: 3.4.30 came with GCC 12, and 3.4.33 with 14. */
    unsigned level = linkage && slice_is(archive.name, "libstdcxx") ? linkage->libstdcxx : 0;
    unsigned long by_symbols = level > 32 ? level - 19 : level > 30 ? 13 : level == 30 ? 12 : 0;
    if (!major || MAX(major, by_symbols) > strtoul(archive.version.data, NULL, 10))
        return text_format("%.*s >=%.*s", SLICE_PRINT(archive.name), SLICE_PRINT(archive.version));
    return text_format("%.*s >=%lu", SLICE_PRINT(archive.name), MAX(major, by_symbols));
}

static bool select_run_exports(void *context, struct unpack_entry *entry)
{
    (void)context;
    return entry->kind == UNPACK_FILE && text_equal(buffer_text(&entry->path), RUN_EXPORTS);
}

/* Leaves `exports` NULL if there are none. Each archive is unpacked once in a job. */
static bool read_run_exports(const struct export_job *job, const struct map_entry *download,
                             json_t **exports, struct error *error)
{
    const char *path = ((const struct derivation *)download->value)->outputs.items[0].path;
    const char *name = store_path_base_name(path);
    AUTO_FREE char *archive = store_physical_path(job->store, path);
    AUTO_FREE char *file = path_join(name, RUN_EXPORTS);
    AUTO_CLOSE int folder = -1;
    AUTO_BUFFER text = {0};
    int at = job->staging.descriptor;
    struct unpack_options options = {.select = select_run_exports};
    if (!file_exists(at, name) &&
        (!export_build(job, download->key, error) || !directory_create(at, name, 0700, error) ||
         !file_open(at, name, O_RDONLY | O_DIRECTORY, &folder, error) ||
         !unpack_archive(AT_FDCWD, archive, folder, &options, error)))
        return error_context(error, "cannot read the run_exports of %s", store_path_name(path));
    return !file_exists(at, file) || (file_read(at, file, RUN_EXPORTS_LIMIT, &text, error) &&
                                      json_parse(buffer_slice(&text), file, exports, error));
}

/* Appends all that an archive exports if that bounds `name`, or is all that it says of itself. */
static bool add_run_exports(const struct export_job *job, const struct map_entry *download,
                            struct slice name, bool is_own, struct strings *specifications,
                            struct error *error)
{
    AUTO_JSON *exports = NULL;
    AUTO_STRINGS all = {0};
    if (!read_run_exports(job, download, &exports, error))
        return false;
    json_to_strings(json_object_get(exports, "weak") ?: exports, &all);
    json_to_strings(json_object_get(exports, "strong"), &all);
    VECTOR_EACH (text, &all)
        if (is_own || slice_equal(conda_specification_name(*text), name))
            strings_add(specifications, *text);
    return true;
}

static bool bounds(const struct strings *specifications, struct slice name)
{
    VECTOR_EACH (text, specifications)
        if (slice_equal(conda_specification_name(*text), name))
            return true;
    return false;
}

/* "NAME >=VERSION,<NEXT", where the first `parts` of the version stay. */
static char *bound_by_version(struct conda_address archive, unsigned parts)
{
    struct slice major, rest;
    bool keeps_minor = parts > 1 && slice_cut(archive.version, '.', &major, &rest);
    return text_format("%.*s >=%.*s,<%.*s%lu", SLICE_PRINT(archive.name),
                       SLICE_PRINT(archive.version), keeps_minor ? (int)major.length + 1 : 0,
                       archive.version.data,
                       strtoul(keeps_minor ? rest.data : archive.version.data, NULL, 10) + 1);
}

/* A library's bound is often in the package that has its headers, which shares its version. */
static bool add_linked(const struct export_job *job, const struct map *downloads,
                       struct conda_address archive, struct strings *found, struct error *error)
{
    for (int is_own = 1; is_own >= 0; is_own--) {
        VECTOR_EACH (download, downloads) {
            struct conda_address other;
            if (!bounds(found, archive.name) && parse_download(download->value, &other) &&
                slice_equal(other.version, archive.version) &&
                slice_equal(other.name, archive.name) == is_own &&
                !add_run_exports(job, download, archive.name, is_own, found, error))
                return false;
        }
    }
    return true;
}

bool conda_bounds(const struct export_job *job, const struct component *user,
                  struct conda_address archive, const struct linkage *linkage,
                  struct strings *specifications, struct error *error)
{
    static const char *const of_gcc[] = {"libgcc", "libgfortran5", "libgomp", "libstdcxx"};
    AUTO_MAP downloads = {0};
    if (user->derivation)
        inventory_list_downloads(&job->inventory, user->derivation, &downloads);
    /* CUDA's archives for one target reach lib/ through a package without the suffix. */
    slice_skip_suffix(&archive.name, "_linux-64");
    for (size_t i = 0; i < ARRAY_LENGTH(of_gcc); i++) {
        if (slice_is(archive.name, of_gcc[i])) {
            strings_add_owned(specifications, bound_by_compiler(&downloads, archive, linkage));
            return true;
        }
    }
    AUTO_STRINGS found = {0};
    if (linkage && !add_linked(job, &downloads, archive, &found, error))
        return false;
    /* The name of a library may change with any minor version. */
    if (!bounds(&found, archive.name))
        strings_add_owned(&found, bound_by_version(archive, linkage ? 2 : 1));
    strings_add_all(specifications, &found);
    return true;
}
