#include "src/project/solver/pypi/needs_torch.h"

#include "src/project/solver/pypi/core_metadata.h"
#include "src/project/solver/pypi/indexes.h"
#include "src/project/version.h"
#include "store/fetch/unpack.h"
#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"

/* No index has this release. */
#define NO_TORCH "torch==0.0.404"

enum { FILE_LIMIT = 16 << 20 };

void needs_torch_configure(const struct uv *uv, json_t *settings)
{
    if (!uv->builds_with_torch)
        json_array_append_new(json_array_at(settings, "build-constraint-dependencies"),
                              json_string(NO_TORCH));
    JSON_EACH_MEMBER (release, item, uv->needing_torch) {
        if (json_object_get(item, "version"))
            json_array_append(json_array_at(settings, "dependency-metadata"), item);
        else
            json_array_append_new(
                json_array_at(json_object_at(settings, "extra-build-dependencies"),
                              json_text_at(item, "name")),
                json_string("torch"));
    }
}

static bool select_records(void *context, struct unpack_entry *entry)
{
    (void)context;
    const char *path = buffer_text(&entry->path);
    struct slice folder = slice_of(path);
    slice_skip_prefix(&folder, "src/");
    if (slice_skip_suffix(&folder, ".egg-info/requires.txt") &&
        !memchr(folder.data, '/', folder.length)) {
        buffer_truncate(&entry->path, 0);
        buffer_append_text(&entry->path, "requires.txt");
        return entry->kind == UNPACK_FILE;
    }
    return entry->kind == UNPACK_FILE && text_equal(path, "PKG-INFO");
}

static bool read_archive(struct uv *uv, const char *url, json_t *item, struct error *error)
{
    AUTO_FREE char *folder = text_format("%s/needs-%u", uv->run->scratch, uv->job_count++);
    AUTO_CLOSE int directory = -1;
    AUTO_BUFFER headers = {0}, listed = {0};
    struct unpack_options options = {
        .name = json_text_at(item, "name"), .strip_components = 1, .select = select_records};
    if (!directory_create(AT_FDCWD, folder, 0700, error) ||
        !file_open(AT_FDCWD, folder, O_RDONLY | O_DIRECTORY, &directory, error) ||
        !fetch_to_file(uv->run->fetcher, url, directory, "archive", NULL, error) ||
        !unpack_archive(directory, "archive", directory, &options, error) ||
        !file_read(directory, "PKG-INFO", FILE_LIMIT, &headers, error) ||
        (file_exists(directory, "requires.txt") &&
         !file_read(directory, "requires.txt", FILE_LIMIT, &listed, error)))
        return error_context(error, "cannot read the needs of %s", options.name);
    core_metadata_parse(buffer_slice(&headers), buffer_slice(&listed), item);
    return true;
}

/* Gives `item` its version and needs, if an index has a source archive of that release. */
static bool read_release(struct uv *uv, const char *version, json_t *item, struct error *error)
{
    const char *name = json_text_at(item, "name");
    AUTO_JSON *files = json_object();
    if (!indexes_list_files(uv->run, uv->indexes, name, files, error))
        return false;
    JSON_EACH_MEMBER (file, about, files) {
        AUTO_FREE char *its_version =
            text_ends_with(file, ".whl") ? NULL : archive_version(file, name);
        if (its_version && version_compare(its_version, version) == 0) {
            json_object_set_new(item, "version", json_string(version));
            return read_archive(uv, json_text_at(about, "url"), item, error);
        }
    }
    return true;
}

bool needs_torch_learn(struct uv *uv, const char *complaint, bool *learned, struct error *error)
{
    const char *start = strstr(complaint, " build `");
    bool is_undeclared = strstr(complaint, "No module named 'torch'");
    *learned = false;
    if (!start || (!is_undeclared && !strstr(complaint, NO_TORCH)))
        return true;
    start += strlen(" build `");
    AUTO_FREE char *release = slice_copy((struct slice){start, strcspn(start, "`")});
    AUTO_FREE char *name = request_name(REGISTRY_PYPI, release);
    const char *constraint = request_constraint(REGISTRY_PYPI, release);
    AUTO_JSON *item = json_pack("{ss}", "name", name);
    if (json_object_get(uv->needing_torch, release))
        return true;
    if (text_starts_with(constraint, "==") && !read_release(uv, constraint + 2, item, error))
        return false;
    /* A folder or a Git commit records nothing, so uv must run it after all. */
    bool is_recorded = json_object_get(item, "version");
    *learned = is_recorded || is_undeclared || !uv->builds_with_torch;
    uv->builds_with_torch |= !is_recorded;
    if (is_recorded || is_undeclared)
        json_object_set(uv->needing_torch, release, item);
    return true;
}

bool needs_torch_script(struct slice script)
{
    for (struct slice line; slice_next_line(&script, &line);)
        if ((slice_skip_prefix(&line, "import torch") || slice_skip_prefix(&line, "from torch")) &&
            (line.length == 0 || strchr(" .,;", *line.data)))
            return true;
    return false;
}
