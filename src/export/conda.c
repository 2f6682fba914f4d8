/* A channel of conda packages, one for each output. A package holds that output's files alone, and
 * the rest of the closure becomes its dependencies, which conda installs into the same prefix. */
#include "src/export/artifact.h"
#include "src/export/conda_placeholder.h"
#include "src/export/conda_record.h"
#include "src/export/long_prefix.h"
#include "src/export/relocation.h"
#include "store/util/compression.h"
#include "store/util/file.h"
#include "store/util/mapping.h"
#include "store/util/path.h"
#include "store/util/text.h"

#define SUBDIRECTORY "linux-64"
#define INDEX "repodata.json"

struct package {
    struct contents_visitor visitor;
    struct relocation relocation;
    struct packer *tar; /* NULL while it is only checked */
    json_t *paths;      /* for info/paths.json */
    struct conda_findings findings;
    struct strings *short_paths; /* gets those of binary files; if NULL, they are refused */
    json_int_t build_number;
    json_t *record;
};

static void package_free(struct package *package)
{
    json_decref(package->paths);
    json_decref(package->record);
    strings_free(&package->findings.needs);
    map_free(&package->findings.linkage.folders);
}

static char *place(const struct component *component)
{
    return conda_host_provides(component) ? NULL : text_copy("");
}

static bool note_python(struct package *package, const char *file, const struct packed_entry *entry,
                        struct error *error)
{
    struct slice rest = slice_of(entry->name);
    struct slice version;
    if (!slice_skip_prefix(&rest, "lib/python") || !slice_cut(rest, '/', &version, &rest) ||
        !slice_skip_prefix(&rest, "site-packages/"))
        return true;
    if (package->findings.needs.count == 0)
        strings_add_owned(&package->findings.needs,
                          text_format("python %.*s.*", SLICE_PRINT(version)));
    if (!slice_skip_suffix(&rest, ".dist-info/METADATA") || memchr(rest.data, '/', rest.length))
        return true;
    return conda_python_needs(package->relocation.job, file, entry->contents,
                              &package->findings.needs, error);
}

static bool list_entry(struct package *package, const char *file, const struct packed_entry *entry,
                       const struct placeholder_use *use, struct error *error)
{
    bool is_link = entry->type == TREE_LINK;
    json_int_t size = (json_int_t)(is_link ? strlen(entry->target) : entry->contents.length);
    struct hash hash = hash_of(HASH_SHA256, entry->contents);
    json_t *listed = json_pack("{ss, ss, sI, ss*}", "_path", entry->name, "path_type",
                               is_link ? "softlink" : "hardlink", "size_in_bytes", size, "sha256",
                               is_link ? NULL : hash_text(&hash, HASH_BASE16).text);
    if (!listed)
        return error_set(error, "the name of '%s' is not UTF-8", file);
    if (use->placeholder.length)
        json_object_update_new(listed, json_pack("{ss, ss}", "file_mode",
                                                 use->is_binary ? "binary" : "text",
                                                 "prefix_placeholder", use->placeholder.data));
    json_array_append_new(package->paths, listed);
    return !package->tar || packer_add(package->tar, *entry, error);
}

/* A wrapper would take the place of the program that it starts, and then start itself. */
static bool check_program_is_alone(const struct package *package, const char *file,
                                   const char *name, struct error *error)
{
    const struct export_job *job = package->relocation.job;
    const struct component *output = inventory_find(&job->inventory, slice_of(file));
    if (!text_starts_with(name, "bin/"))
        return true;
    VECTOR_EACH (reference, &output->info->references) {
        AUTO_FREE char *other = path_join(*reference, name);
        AUTO_FREE char *physical = store_physical_path(job->store, other);
        if (text_equal(other, file) || !file_exists(AT_FDCWD, physical))
            continue;
        error_set(error, "'%s' and '%s' would be one file in a conda environment", file, other);
        return error_hint(error, "give the program another name");
    }
    return true;
}

static bool add_entry(struct contents_visitor *visitor, const char *file, struct packed_entry entry,
                      struct error *error)
{
    struct package *package = CONTAINER_OF(visitor, struct package, visitor);
    const struct export_job *job = package->relocation.job;
    if (entry.type == TREE_DIRECTORY)
        return true;
    if (!entry.name[0])
        return error_set(error, "'%s' is a single file, not a prefix", file);
    if (text_starts_with(entry.name, "info/") || text_starts_with(entry.name, "conda-meta/"))
        return error_set(error, "'%s' is in a folder that conda keeps for itself", file);
    /* Bytecode holds the path of its source; Python writes it again. */
    if (strstr(entry.name, "/__pycache__/"))
        return true;
    linkage_add(job, &package->findings.linkage, entry.contents);
    AUTO_RELOCATED relocated = {0};
    if (!relocation_apply(&package->relocation, file, &entry, &relocated, error))
        return false;
    /* In one prefix, a link to the same name in a dependency would be a link to itself. */
    if (entry.type == TREE_LINK && text_equal(entry.target, path_base_name(entry.name)))
        return true;

    AUTO_PLACEHOLDER_USE use = {0};
    bool is_binary =
        entry.contents.length && memchr(entry.contents.data, '\0', entry.contents.length);
    if (!is_binary || !relocation_is_permitted(job, file))
        placeholder_apply(job, entry.contents, &use);
    if (use.contents.length)
        entry.contents = buffer_slice(&use.contents);
    if (package->short_paths)
        strings_add_all(package->short_paths, &use.short_paths);
    else if (use.short_paths.count)
        use.stranded = inventory_find(&job->inventory, slice_of(use.short_paths.items[0]));
    return (!use.stranded || relocation_permit(job, file, use.stranded, error)) &&
           check_program_is_alone(package, file, entry.name, error) &&
           note_python(package, file, &entry, error) &&
           list_entry(package, file, &entry, &use, error);
}

static bool add_json(struct packer *packer, const char *name, const json_t *json,
                     struct error *error)
{
    AUTO_FREE char *text = artifact_json_text(json);
    return packer_add(packer, (struct packed_entry){name, .contents = slice_of(text)}, error);
}

typedef bool part_filler(struct package *package, const struct component *output,
                         struct error *error);

static bool fill_files(struct package *package, const struct component *output, struct error *error)
{
    const struct export_job *job = package->relocation.job;
    return contents_walk(job, output, "", &package->visitor, error) &&
           conda_record_make(job, output, &package->findings, package->build_number,
                             &package->record, error);
}

static bool fill_info(struct package *package, const struct component *output, struct error *error)
{
    AUTO_JSON *paths = json_pack("{sO, si}", "paths", package->paths, "paths_version", 1);
    AUTO_JSON *about = json_pack(
        "{ss*, ss*, ss*}", "summary", json_text_at(output->facts, "description"), "license",
        json_text_at(output->facts, "license"), "home", json_text_at(output->facts, "homepage"));
    return add_json(package->tar, "info/about.json", about, error) &&
           add_json(package->tar, "info/index.json", package->record, error) &&
           add_json(package->tar, "info/paths.json", paths, error);
}

/* Writes a .tar.zst in staging, and maps it. */
static bool make_part(struct package *package, const struct component *output, const char *kind,
                      part_filler *fill, struct slice *part, struct error *error)
{
    int at = package->relocation.job->staging.descriptor;
    AUTO_CLOSE int descriptor = -1;
    if (!file_open(at, kind, O_WRONLY | O_CREAT | O_TRUNC, &descriptor, error))
        return false;
    struct file_sink file = file_sink(descriptor, "a part of the package");
    struct compression_options options = {COMPRESSION_ZSTD, .level = 12};
    AUTO_CODEC *codec = NULL;
    AUTO_PACKER *tar = NULL;
    if (!codec_compressor(options, &file.sink, &codec, error) ||
        !packer_open(PACK_TAR, codec_sink(codec), &tar, error))
        return false;
    package->tar = tar;
    return fill(package, output, error) && packer_finish(tar, error) &&
           codec_finish(codec, error) && mapping_open(at, kind, part, error);
}

static bool add_part(struct packer *zip, const char *kind, const char *stem, struct slice contents,
                     struct error *error)
{
    AUTO_FREE char *name = text_format("%s-%s.tar.zst", kind, stem);
    return packer_add(zip, (struct packed_entry){name, .contents = contents}, error);
}

static bool check_index(const struct export_job *job, const json_t *index, struct error *error)
{
    const json_t *records = json_object_get(index, "packages.conda");
    return !records || json_is_object(records) ||
           error_set(error, "a " INDEX " in '%s' is in the way: it is not a channel's index",
                     job->request->directory);
}

static bool open_index(const struct export_job *job, const char *subdirectory,
                       struct artifact_index *index, struct error *error)
{
    if (!artifact_index_open(job, subdirectory, INDEX, index, error))
        return false;
    AUTO_JSON *blank = json_pack("{s{ss}, s{}, s{}, si}", "info", "subdir", subdirectory,
                                 "packages", "packages.conda", "repodata_version", 1);
    json_object_update_missing(index->json, blank);
    return check_index(job, index->json, error);
}

/* Clients prefer the forms that `conda index` derives, which would hide the new packages. */
static bool remove_derived_indexes(const struct export_job *job, struct error *error)
{
    static const char *const names[] = {INDEX ".zst", INDEX ".bz2", "current_" INDEX,
                                        "repodata_shards.msgpack.zst"};
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
        AUTO_FREE char *path =
            text_format("%s/" SUBDIRECTORY "/%s", job->request->directory, names[i]);
        if (!tree_remove(AT_FDCWD, path, error))
            return false;
    }
    return true;
}

static struct package new_package(const struct export_job *job, json_int_t build_number)
{
    return (struct package){
        .visitor = {add_entry},
        .relocation = {job, place, .host_loader = "/lib64/ld-linux-x86-64.so.2"},
        .paths = json_array(),
        .build_number = build_number,
    };
}

static bool write_package(struct export_job *job, const struct component *output,
                          json_int_t build_number, json_t *records, struct error *error)
{
    CLEANUP(package_free) struct package package = new_package(job, build_number);
    AUTO_MAPPING files = {0};
    AUTO_MAPPING info = {0};
    if (!make_part(&package, output, "pkg", fill_files, &files, error) ||
        !make_part(&package, output, "info", fill_info, &info, error))
        return false;
    json_t *record = package.record;
    AUTO_FREE char *stem =
        text_format("%s-%s-%s", json_text_at(record, "name"), json_text_at(record, "version"),
                    json_text_at(record, "build"));
    AUTO_FREE char *name = text_format("%s.conda", stem);
    AUTO_JSON *metadata = json_pack("{si}", "conda_pkg_format_version", 2);
    AUTO_ARTIFACT artifact = {0};
    AUTO_PACKER *zip = NULL;
    if (!artifact_create(job, SUBDIRECTORY, &artifact, error) ||
        !packer_open(PACK_ZIP, &artifact.sink, &zip, error) ||
        !add_json(zip, "metadata.json", metadata, error) ||
        !add_part(zip, "pkg", stem, files, error) || !add_part(zip, "info", stem, info, error) ||
        !packer_finish(zip, error))
        return false;
    struct hash hash = artifact_hash(&artifact);
    json_object_update_new(record,
                           json_pack("{ss, sI}", "sha256", hash_text(&hash, HASH_BASE16).text,
                                     "size", (json_int_t)artifact.hasher.length));
    json_object_set(records, name, record);
    return artifact_keep(&artifact, name, job->written, error);
}

/* A Python package has such an output for making wheels. It is not laid out as a prefix. */
static bool is_unpacked_wheel(const struct export_job *job, const struct component *output)
{
    AUTO_FREE char *root = store_physical_path(job->store, output->info->path);
    AUTO_STRINGS names = {0};
    AUTO_ERROR ignored = {0};
    if (text_equal(output->output, "out") || !directory_list(AT_FDCWD, root, &names, &ignored))
        return false;
    VECTOR_EACH (name, &names)
        if (text_ends_with(*name, ".dist-info"))
            return true;
    return false;
}

/* An output that was not asked for goes too if one that was needs it. */
static bool is_exported(const struct export_job *job, const struct component *component)
{
    return export_owns(job, component) && !is_unpacked_wheel(job, component);
}

bool export_foresee_conda(const struct export_job *job, struct error *error)
{
    json_t *components = json_object_get(job->request->description, "components");
    const json_t *facts = json_object_iter_value(json_object_iter(components));
    const char *name = json_string_value(export_setting(job, "conda", "name"));
    const char *version = json_text_at(facts, "name") ? json_text_at(facts, "version") : NULL;
    AUTO_JSON *index = NULL;
    return conda_check_title(name ?: json_text_at(facts, "name"), version, error) &&
           artifact_index_read(job, SUBDIRECTORY, INDEX, &index, error) &&
           check_index(job, index, error);
}

bool export_conda(struct export_job *job, struct error *error)
{
    AUTO_STRINGS short_paths = {0};
    VECTOR_EACH (component, &job->inventory.components) {
        CLEANUP(package_free) struct package rehearsal = new_package(job, 0);
        rehearsal.short_paths = long_prefix_is_possible(job) ? &short_paths : NULL;
        if (is_exported(job, component) && !fill_files(&rehearsal, component, error))
            return false;
    }
    strings_make_set(&short_paths);
    if (short_paths.count)
        return long_prefix_export(job, &short_paths, error);

    AUTO_ARTIFACT_INDEX index = {0}, noarch = {0};
    if (!open_index(job, SUBDIRECTORY, &index, error) || !open_index(job, "noarch", &noarch, error))
        return false;
    json_int_t build_number = conda_build_number(job, index.json);
    VECTOR_EACH (component, &job->inventory.components)
        if (is_exported(job, component) &&
            !write_package(job, component, build_number,
                           json_object_get(index.json, "packages.conda"), error))
            return false;
    /* Clients take a folder for a channel only if it has the second index. */
    return remove_derived_indexes(job, error) &&
           artifact_write_json(job, SUBDIRECTORY, INDEX, index.json, NULL, error) &&
           artifact_write_json(job, "noarch", INDEX, noarch.json, NULL, error);
}
