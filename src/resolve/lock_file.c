#include "src/resolve/lock_file.h"

#include <errno.h>

#include "store/util/file.h"
#include "store/util/text.h"

const struct registry_names registries[REGISTRY_COUNT] = {
    [REGISTRY_CONDA] = {"conda", "conda-forge"},
    [REGISTRY_PYPI] = {"pypi", "PyPI"},
    [REGISTRY_DEBIAN] = {"debian", "Debian"},
};

enum { LOCK_LIMIT = 64 << 20 };

char *lock_file_for(const char *nix_file)
{
    struct slice stem = slice_of(nix_file);
    slice_skip_suffix(&stem, ".nix");
    return text_format("%.*s.lock", SLICE_PRINT(stem));
}

json_t *lock_environment(const json_t *lock, const char *name)
{
    return text_equal(name, DEFAULT_ENVIRONMENT) ? (json_t *)lock
                                                 : JSON_AT(lock, "environments", name);
}

void lock_environment_names(const json_t *lock, struct strings *names)
{
    strings_add(names, DEFAULT_ENVIRONMENT);
    JSON_EACH_MEMBER (name, environment, json_object_get(lock, "environments"))
        strings_add(names, name);
}

json_t *lock_packages(const json_t *environment, enum registry registry)
{
    return JSON_AT(environment, registries[registry].key, "packages");
}

static bool has_source(const json_t *package)
{
    return (json_text_at(package, "url") && json_text_at(package, "sha256")) ||
           (json_text_at(package, "git") && json_text_at(package, "rev")) ||
           json_text_at(package, "path");
}

/* Also fills in the packages that the environment shares with the default one. */
static bool check_environment(const json_t *lock, json_t *environment, const char *path,
                              struct error *error)
{
    for (enum registry registry = 0; registry < REGISTRY_COUNT; registry++) {
        const char *key = registries[registry].key;
        json_t *packages = lock_packages(environment, registry);
        if (!json_is_object(environment) ||
            (json_object_get(environment, key) && !json_is_object(packages)))
            return error_set(error, "%s: the section '%s' has no packages", path, key);
        JSON_EACH_MEMBER (name, package, packages) {
            json_t *shared = json_object_get(lock_packages(lock, registry), name);
            if (json_is_string(package) && shared)
                json_object_set(packages, name, package = shared);
            if (!json_text_at(package, "version") || !has_source(package))
                return error_set(error, "%s: '%s' lacks its version, url or sha256", path, name);
        }
    }
    return true;
}

static bool check_packages(json_t *lock, const char *path, struct error *error)
{
    if (!check_environment(lock, lock, path, error))
        return false;
    JSON_EACH_MEMBER (name, environment, json_object_get(lock, "environments"))
        if (!check_environment(lock, environment, path, error))
            return false;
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
    const char *platform = json_text_at(parsed, "platform") ?: LOCK_PLATFORM;
    if (!text_equal(platform, LOCK_PLATFORM))
        return error_set(error, "%s is for %s, and this kiln installs only for " LOCK_PLATFORM,
                         path, platform);
    if (version < 1)
        error_set(error, "%s is not a lock file: it has no format version", path);
    if (version < 1 || !check_packages(parsed, path, error))
        return error_hint(error, "%s", cure);
    *lock = json_incref(parsed);
    return true;
}

char *lock_file_text(const json_t *lock)
{
    AUTO_JSON *brief = json_deep_copy(lock);
    JSON_EACH_MEMBER (title, environment, json_object_get(brief, "environments")) {
        for (enum registry registry = 0; registry < REGISTRY_COUNT; registry++) {
            json_t *packages = lock_packages(environment, registry);
            JSON_EACH_MEMBER (name, package, packages)
                if (json_equal(package, json_object_get(lock_packages(lock, registry), name)))
                    json_object_set_new(packages, name, json_string(DEFAULT_ENVIRONMENT));
        }
    }
    AUTO_FREE char *dumped = json_dumps(brief, JSON_INDENT(2) | JSON_SORT_KEYS);
    return text_format("%s\n", dumped);
}
