#include "src/project/solver/pypi/build_system.h"

#include <errno.h>

#include "src/project/project.h"
#include "src/project/solver/pypi/needs_torch.h"
#include "store/fetch/git/git.h"
#include "store/fetch/unpack.h"
#include "store/format/nar.h"
#include "store/util/file.h"
#include "store/util/hash.h"
#include "store/util/ini.h"
#include "store/util/path.h"
#include "store/util/text.h"

enum { FILE_LIMIT = 16 << 20 };

static bool is_manifest(void *context, struct unpack_entry *entry)
{
    (void)context;
    const char *name = path_base_name(buffer_text(&entry->path));
    return entry->kind == UNPACK_FILE &&
           (text_equal(name, "pyproject.toml") || text_equal(name, "setup.cfg") ||
            text_equal(name, "setup.py"));
}

static bool unpack_manifests(const char *archive, const char *name, const char *folder,
                             struct error *error)
{
    AUTO_CLOSE int directory = -1;
    struct unpack_options options = {.name = name, .strip_components = 1, .select = is_manifest};
    return directory_create(AT_FDCWD, folder, 0700, error) &&
           file_open(AT_FDCWD, folder, O_RDONLY | O_DIRECTORY, &directory, error) &&
           unpack_archive(AT_FDCWD, archive, directory, &options, error);
}

/* As `builtins.fetchGit` will, which then checks the hash. */
static bool check_out(const struct solver_run *run, json_t *entry, const char *scratch,
                      const char *folder, struct error *error)
{
    const struct invocation *invocation = run->solve->invocation;
    struct git_request request = {
        .url = json_text_at(entry, "git"),
        .revision = json_text_at(entry, "rev"),
        .all_refs = true,
        .submodules = true,
        .settings = &invocation->settings.fetch,
        .reporter = invocation->reporter,
    };
    AUTO_GIT_COMMIT commit = {0};
    struct hasher hasher = hasher_start(HASH_SHA256);
    if (!git_find_commit(&request, &commit, error) ||
        !git_export(&request, &commit, scratch, folder, error) ||
        !nar_write(AT_FDCWD, folder, NULL, &hasher.sink, error))
        return false;
    struct hash hash = hasher_finish(&hasher);
    json_object_set_new(entry, "narHash", json_string(hash_text(&hash, HASH_SRI).text));
    return true;
}

static bool obtain_source(struct uv *uv, const char *name, json_t *entry, char **folder,
                          struct error *error)
{
    const char *url = json_text_at(entry, "url"), *path = json_text_at(entry, "path");
    if (path && !json_object_get(entry, "sha256")) {
        *folder = path_join(uv->folder, path);
        return true;
    }
    AUTO_FREE char *scratch = text_format("%s/source-%u", uv->run->scratch, uv->job_count++);
    AUTO_FREE char *archive = path ? path_join(uv->folder, path) : path_join(scratch, "archive");
    AUTO_FREE char *tree = path_join(scratch, "tree");
    *folder = path_join(tree, json_text_at(entry, "subdirectory") ?: ".");
    if (!directory_create(AT_FDCWD, scratch, 0700, error))
        return false;
    if (json_object_get(entry, "git"))
        return check_out(uv->run, entry, scratch, tree, error);
    return (path || fetch_to_file(uv->run->fetcher, url, AT_FDCWD, archive, NULL, error)) &&
           unpack_manifests(archive, name, tree, error);
}

static bool read_manifest(const char *folder, const char *name, struct buffer *text,
                          struct error *error)
{
    AUTO_FREE char *path = path_join(folder, name);
    if (!file_read(AT_FDCWD, path, FILE_LIMIT, text, error) && error->system_code != ENOENT)
        return false;
    error_clear(error);
    return true;
}

static void add_if_request(struct strings *requirements, struct slice text)
{
    AUTO_FREE char *request = slice_copy(slice_trim(text));
    AUTO_ERROR ignored = {0};
    if (!request_is_location(request) && request_check(REGISTRY_PYPI, request, &ignored))
        strings_add(requirements, request);
}

/* setuptools would download these in the middle of the build. Of setup.py, only a list that is
 * written out can be read. */
static void add_setup_requires(const struct buffer *config, const struct buffer *script,
                               struct strings *requirements)
{
    for (struct ini_reader entry = {.rest = buffer_slice(config)}; ini_next(&entry);)
        if (slice_is(entry.section, "options") && slice_is(entry.key, "setup_requires"))
            for (struct slice line; slice_next_line(&entry.value, &line);)
                add_if_request(requirements, line);
    for (const char *at = buffer_text(script); (at = strstr(at, "setup_requires"));) {
        at += strlen("setup_requires");
        at += strspn(at, " =[(\r\n\t");
        while (at[-1] != 's' && (*at == '"' || *at == '\'') && strchr(at + 1, *at)) {
            const char *end = strchr(at + 1, *at);
            add_if_request(requirements, (struct slice){at + 1, (size_t)(end - at - 1)});
            at = end + 1 + strspn(end + 1, " ,\r\n\t");
        }
    }
}

bool build_system_read(struct uv *uv, const char *name, json_t *entry, struct strings *requirements,
                       struct error *error)
{
    AUTO_FREE char *folder = NULL;
    AUTO_FREE char *origin = text_format("the pyproject.toml of %s", name);
    AUTO_BUFFER manifest = {0}, config = {0}, script = {0};
    AUTO_JSON *pyproject = NULL;
    if (!obtain_source(uv, name, entry, &folder, error) ||
        !read_manifest(folder, "pyproject.toml", &manifest, error) ||
        !read_manifest(folder, "setup.cfg", &config, error) ||
        !read_manifest(folder, "setup.py", &script, error) ||
        !project_parse_toml(uv->run->solve->invocation, buffer_slice(&manifest), origin, &pyproject,
                            error))
        return false;
    if (!json_object_get(entry, "version"))
        json_object_set_new(
            entry, "version",
            json_string(json_text_at(json_object_get(pyproject, "project"), "version")
                            ?: "0+local"));
    const json_t *system = json_object_get(pyproject, "build-system");
    const char *backend = json_text_at(system, "build-backend");
    json_to_strings(json_object_get(system, "requires"), requirements);
    json_t *build = json_object_at(entry, "build");
    json_object_set(build, "backend", json_object_get(system, "build-backend"));
    json_object_set(build, "backendPath", json_object_get(system, "backend-path"));
    if (!backend)
        strings_add(requirements, "setuptools>=40.8.0");
    /* What back ends ask for only once they run. */
    if (!backend || text_starts_with(backend, "setuptools")) {
        strings_add(requirements, "wheel");
        add_setup_requires(&config, &script, requirements);
        if (needs_torch_script(buffer_slice(&script)))
            strings_add(requirements, "torch");
    } else if (text_starts_with(backend, "hatchling") && json_object_get(entry, "editable")) {
        strings_add(requirements, "editables");
    }
    strings_make_set(requirements);
    return true;
}
