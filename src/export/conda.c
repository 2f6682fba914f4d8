/* A channel of conda packages, one for each output. A package holds that output's files alone, and
 * the rest of the closure becomes its dependencies, which conda installs into the same prefix. */
#include "src/export/artifact.h"
#include "src/export/conda_record.h"
#include "src/export/relocation.h"
#include "store/util/compression.h"
#include "store/util/file.h"
#include "store/util/mapping.h"
#include "store/util/path.h"
#include "store/util/text.h"

#define SUBDIRECTORY "linux-64"
#define INDEX "repodata.json"

/* The installer replaces it in text files. It is the one that conda has always used. */
#define PLACEHOLDER "/opt/anaconda1anaconda2anaconda3"

struct package {
    struct contents_visitor visitor;
    struct relocation relocation;
    struct packer *tar;
    json_t *paths;        /* for info/paths.json */
    struct strings needs; /* of its Python files */
    json_t *record;
};

static void package_free(struct package *package)
{
    json_decref(package->paths);
    json_decref(package->record);
    strings_free(&package->needs);
}

static char *place(const struct component *component)
{
    return conda_host_provides(component) ? NULL : text_copy("");
}

static bool starts_with_shell(struct slice rest)
{
    return slice_skip_prefix(&rest, "/bin/sh") &&
           (rest.length == 0 || strchr(" \t\n\"'", rest.data[0]));
}

/* Gives the first store path that has no place in the prefix, or NULL. */
static const struct component *use_placeholder(const struct export_job *job, struct slice text,
                                               struct buffer *result)
{
    const struct component *stranded = NULL;
    for (;;) {
        struct slice mention = text;
        const struct component *component = inventory_next_mention(&job->inventory, &mention);
        buffer_append(result, text.data,
                      component ? (size_t)(mention.data - text.data) : text.length);
        if (!component)
            return stranded;
        bool from_host = conda_host_provides(component);
        stranded = from_host ? component : stranded;
        text = mention;
        slice_skip_prefix(&text, component->info->path);
        /* conda's bash has no bin/sh: its packages use the host's. */
        if (!component_is_pinned(component) || !starts_with_shell(text))
            buffer_append_text(result, from_host ? component->info->path : PLACEHOLDER);
    }
}

static bool note_python(struct package *package, const char *file, const struct packed_entry *entry,
                        struct error *error)
{
    struct slice rest = slice_of(entry->name);
    struct slice version;
    if (!slice_skip_prefix(&rest, "lib/python") || !slice_cut(rest, '/', &version, &rest) ||
        !slice_skip_prefix(&rest, "site-packages/"))
        return true;
    if (package->needs.count == 0)
        strings_add_owned(&package->needs, text_format("python %.*s.*", SLICE_PRINT(version)));
    if (!slice_skip_suffix(&rest, ".dist-info/METADATA") || memchr(rest.data, '/', rest.length))
        return true;
    return conda_python_needs(package->relocation.job, file, entry->contents, &package->needs,
                              error);
}

static bool list_entry(struct package *package, const char *file, const struct packed_entry *entry,
                       bool has_placeholder, struct error *error)
{
    bool is_link = entry->type == TREE_LINK;
    json_int_t size = (json_int_t)(is_link ? strlen(entry->target) : entry->contents.length);
    struct hash hash = hash_of(HASH_SHA256, entry->contents);
    json_t *listed = json_pack("{ss, ss, sI, ss*}", "_path", entry->name, "path_type",
                               is_link ? "softlink" : "hardlink", "size_in_bytes", size, "sha256",
                               is_link ? NULL : hash_text(&hash, HASH_BASE16).text);
    if (!listed)
        return error_set(error, "the name of '%s' is not UTF-8", file);
    if (has_placeholder)
        json_object_update_new(
            listed, json_pack("{ss, ss}", "file_mode", "text", "prefix_placeholder", PLACEHOLDER));
    json_array_append_new(package->paths, listed);
    return true;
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
    AUTO_RELOCATED relocated = {0};
    if (!relocation_apply(&package->relocation, file, &entry, &relocated, error))
        return false;
    /* In one prefix, a link to the same name in a dependency would be a link to itself. */
    if (entry.type == TREE_LINK && text_equal(entry.target, path_base_name(entry.name)))
        return true;

    AUTO_BUFFER text = {0};
    const struct component *leftover = relocation_leftover(job, entry.contents);
    if (leftover && !memchr(entry.contents.data, '\0', entry.contents.length)) {
        leftover = use_placeholder(job, entry.contents, &text);
        entry.contents = buffer_slice(&text);
    }
    return (!leftover || relocation_permit(job, file, leftover, error)) &&
           check_program_is_alone(package, file, entry.name, error) &&
           note_python(package, file, &entry, error) &&
           list_entry(package, file, &entry, text.length > 0, error) &&
           packer_add(package->tar, entry, error);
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
    return contents_walk(package->relocation.job, output, "", &package->visitor, error);
}

static bool fill_info(struct package *package, const struct component *output, struct error *error)
{
    AUTO_JSON *paths = json_pack("{sO, si}", "paths", package->paths, "paths_version", 1);
    AUTO_JSON *about = json_pack(
        "{ss*, ss*, ss*}", "summary", json_text_at(output->facts, "description"), "license",
        json_text_at(output->facts, "license"), "home", json_text_at(output->facts, "homepage"));
    return conda_record_make(package->relocation.job, output, &package->needs, &package->record,
                             error) &&
           add_json(package->tar, "info/about.json", about, error) &&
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

/* Adds the packages in `records` to the index of a subdirectory. */
static bool update_index(const struct export_job *job, const char *subdirectory, json_t *records,
                         struct error *error)
{
    AUTO_ARTIFACT_INDEX index = {0};
    if (!artifact_index_open(job, subdirectory, INDEX, &index, error))
        return false;
    AUTO_JSON *blank = json_pack("{s{ss}, s{}, s{}, si}", "info", "subdir", subdirectory,
                                 "packages", "packages.conda", "repodata_version", 1);
    json_object_update_missing(index.json, blank);
    if (records && json_object_update(json_object_get(index.json, "packages.conda"), records) != 0)
        return error_set(error, "'%s/%s/" INDEX "' is in the way: it is not a channel's index",
                         job->request->directory, subdirectory);
    return artifact_write_json(job, subdirectory, INDEX, index.json, NULL, error);
}

static bool write_package(struct export_job *job, const struct component *output, json_t *records,
                          struct error *error)
{
    CLEANUP(package_free)
    struct package package = {
        .visitor = {add_entry},
        .relocation = {job, place, .host_loader = "/lib64/ld-linux-x86-64.so.2"},
        .paths = json_array(),
    };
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

bool export_conda(struct export_job *job, struct error *error)
{
    AUTO_JSON *records = json_object();
    /* An output that was not asked for goes too if one that was needs it. */
    VECTOR_EACH (component, &job->inventory.components)
        if (export_owns(job, component) && !is_unpacked_wheel(job, component) &&
            !write_package(job, component, records, error))
            return false;
    /* Clients take a folder for a channel only if it has this second index. */
    return update_index(job, SUBDIRECTORY, records, error) &&
           update_index(job, "noarch", NULL, error);
}
