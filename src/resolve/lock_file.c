#include "src/resolve/lock_file.h"

#include <errno.h>

#include "store/util/file.h"
#include "store/util/text.h"

const struct registry_names registries[REGISTRY_COUNT] = {
    [REGISTRY_CONDA] = {"conda", "conda-forge", "cudaDriver", "cudaDriver", NULL},
    [REGISTRY_PYPI] = {"pypi", "PyPI", "pythonVersion", "python", NULL},
    [REGISTRY_DEBIAN] = {"debian", "Debian", "debianSuite", "suite", "trixie"},
};

enum { LOCK_VERSION = 1, LOCK_LIMIT = 64 << 20 };

char *lock_file_for(const char *nix_file)
{
    struct slice stem = slice_of(nix_file);
    slice_skip_suffix(&stem, ".nix");
    return text_format("%.*s.lock", SLICE_PRINT(stem));
}

static bool check_packages(const json_t *lock, const char *path, struct error *error)
{
    for (enum registry registry = 0; registry < REGISTRY_COUNT; registry++) {
        json_t *section = json_object_get(lock, registries[registry].key), *package;
        json_t *packages = json_object_get(section, "packages");
        const char *name;
        if (section && !json_is_object(packages))
            return error_set(error, "%s: the section '%s' has no packages", path,
                             registries[registry].key);
        json_object_foreach (packages, name, package)
            if (!json_text_at(package, "version") || !json_text_at(package, "url") ||
                !json_text_at(package, "sha256"))
                return error_set(error, "%s: '%s' lacks its version, url or sha256", path, name);
    }
    return true;
}

bool lock_file_read(const char *path, json_t **lock, struct error *error)
{
    static const char cure[] = "restore it from version control, or delete it and run 'kiln lock'";
    AUTO_BUFFER text = {0};
    if (!file_read(AT_FDCWD, path, LOCK_LIMIT, &text, error)) {
        if (error->system_code != ENOENT)
            return false;
        error_clear(error);
        *lock = json_pack("{si}", "version", LOCK_VERSION);
        return true;
    }
    if (strstr(buffer_text(&text), "\n<<<<<<< ")) {
        error_set(error, "%s holds an unresolved merge conflict", path);
        return error_hint(error, "take either side of it, then run 'kiln lock'");
    }
    AUTO_JSON *parsed = NULL;
    if (!json_parse(buffer_slice(&text), path, &parsed, error))
        return error_hint(error, "%s", cure);
    json_int_t version = json_integer_value(json_object_get(parsed, "version"));
    if (version > LOCK_VERSION) {
        error_set(error, "%s has format version %lld, and this kiln reads version %d", path,
                  version, LOCK_VERSION);
        return error_hint(error, "upgrade kiln");
    }
    if (version < 1)
        error_set(error, "%s is not a lock file: it has no format version", path);
    if (version < 1 || !check_packages(parsed, path, error))
        return error_hint(error, "%s", cure);
    *lock = json_incref(parsed);
    return true;
}

bool lock_file_write(const char *path, const json_t *lock, struct error *error)
{
    AUTO_JSON *present = NULL;
    if (!lock_file_read(path, &present, error))
        return false;
    if (file_exists(AT_FDCWD, path) && json_equal(present, lock))
        return true;
    AUTO_FREE char *dumped = json_dumps(lock, JSON_INDENT(2) | JSON_SORT_KEYS);
    AUTO_FREE char *text = text_format("%s\n", dumped);
    return file_replace(AT_FDCWD, path, slice_of(text), 0666, true, error);
}
