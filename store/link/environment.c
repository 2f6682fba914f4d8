#include "store/link/environment.h"

#include "store/link/activation.h"
#include "store/link/folder.h"
#include "store/link/shared.h"
#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"

enum { JSON_LIMIT = 256 << 20 };

static char *description_file(struct store *store, const char *path)
{
    AUTO_FREE char *logical = path_join(path, ENVIRONMENT_FILE);
    return store_physical_path(store, logical);
}

bool environment_is_description(struct store *store, const char *path)
{
    AUTO_FREE char *file = description_file(store, path);
    return text_ends_with(path, "-environment") && file_exists(AT_FDCWD, file);
}

static bool read_json(const char *file, json_t **json, struct error *error)
{
    AUTO_BUFFER text = {0};
    return file_read(AT_FDCWD, file, JSON_LIMIT, &text, error) &&
           json_parse(buffer_slice(&text), file, json, error);
}

static json_int_t version_of(const json_t *json)
{
    return json_integer_value(json_object_get(json, "version"));
}

bool environment_read(struct store *store, const char *path, json_t **description,
                      struct error *error)
{
    AUTO_FREE char *file = description_file(store, path);
    if (!read_json(file, description, error))
        return false;
    if (version_of(*description) <= ENVIRONMENT_FORMAT_VERSION)
        return true;
    error_set(error, "the environment '%s' has format version %lld, and this kiln reads up to %d",
              path, version_of(*description), ENVIRONMENT_FORMAT_VERSION);
    return error_hint(error, "upgrade kiln");
}

static char *records_of(struct store *store, const char *path, const char *prefix)
{
    return prefix ? path_join(prefix, ENVIRONMENT_RECORDS) : shared_records(store, path);
}

json_t *environment_state(struct store *store, const char *description, const char *prefix)
{
    AUTO_FREE char *records = records_of(store, description, prefix);
    AUTO_FREE char *file = path_join(records, FOLDER_STATE);
    AUTO_FREE char *place = prefix ? text_copy(prefix) : shared_path(store, description);
    AUTO_ERROR absent = {0};
    AUTO_JSON *state = NULL;
    bool holds =
        read_json(file, &state, &absent) && version_of(state) == ENVIRONMENT_FORMAT_VERSION &&
        text_equal(json_text_at(state, "prefix") ?: "", place) && file_exists(AT_FDCWD, place);
    return holds ? TAKE(state) : NULL;
}

bool environment_is_current(struct store *store, const json_t *state, const char *description)
{
    AUTO_FREE char *shared = shared_path(store, STORE_DIRECTORY);
    size_t index;
    json_t *folder;
    json_array_foreach (json_object_get(state, "shared"), index, folder) {
        const char *path = json_string_value(folder) ?: "";
        if (!path_is_within(path, shared) || !file_exists(AT_FDCWD, path))
            return false;
    }
    return text_equal(json_text_at(state, "description") ?: "", description);
}

/* Any other store path is copied, under its own name, into the shared folder itself. */
static bool describe(struct store *store, const char *path, json_t **description, char **folder,
                     struct error *error)
{
    if (environment_is_description(store, path)) {
        if (!*folder)
            *folder = shared_path(store, path);
        return environment_read(store, path, description, error);
    }
    *folder = shared_path(store, STORE_DIRECTORY);
    *description = json_pack("{s[{ss ss ss}]}", "members", "kind", "copy", "name",
                             store_path_name(path), "path", path);
    return true;
}

static bool link_shared(struct linker *linker, const struct layout *layout, json_t *folders,
                        struct error *error)
{
    VECTOR_EACH (path, &layout->shared) {
        AUTO_JSON *state = NULL;
        if (!environment_link(linker, *path, NULL, &state, error))
            return false;
        json_array_append(folders, json_object_get(state, "prefix"));
    }
    return true;
}

static bool write_state(const char *records, const json_t *state, struct error *error)
{
    AUTO_FREE char *file = path_join(records, FOLDER_STATE);
    AUTO_FREE char *text = json_dumps(state, JSON_COMPACT);
    if (!text)
        return error_set(error, "the name of '%s' is not UTF-8", records);
    return file_replace(AT_FDCWD, file, slice_of(text), 0666, false, error);
}

static bool link_now(struct linker *linker, const char *path, const char *prefix, bool verify,
                     json_t **state, struct error *error)
{
    struct store *store = linker->store;
    AUTO_JSON *description = NULL;
    AUTO_FREE char *folder = text_copy(prefix);
    AUTO_LAYOUT layout = {0};
    if (!describe(store, path, &description, &folder, error) ||
        !layout_make(&layout, (struct link_target){store, folder, .origin = path}, description,
                     error))
        return false;
    AUTO_FREE char *records = records_of(store, path, prefix);
    AUTO_FREE char *place = prefix ? text_copy(prefix) : shared_path(store, path);
    AUTO_JSON *shell = activation_describe(&layout);
    AUTO_JSON *shared = json_array();
    struct folder_update update = {folder, records, linker->mode, verify,
                                   .durable = linker->durable};
    if (!link_shared(linker, &layout, shared, error) || !folder_update(&layout, &update, error) ||
        (json_object_get(description, "shell") &&
         (!activation_run(&layout, shell, error) ||
          !activation_save(&layout, shell, records, error))))
        return false;
    linker->written += update.written;
    linker->removed += update.removed;
    *state =
        json_pack("{si ss ss sO sO sO}", "version", ENVIRONMENT_FORMAT_VERSION, "description", path,
                  "prefix", place, "shell", shell, "shared", shared, "findings", layout.findings);
    return write_state(records, *state, error);
}

bool environment_link(struct linker *linker, const char *description, const char *prefix,
                      json_t **state, struct error *error)
{
    struct store *store = linker->store;
    AUTO_FREE char *records = records_of(store, description, prefix);
    AUTO_CLOSE int lock = -1;
    if (!folder_lock(records, linker->reporter, &lock, error))
        return false;
    AUTO_JSON *before = environment_state(store, description, prefix);
    if (!linker->verify && environment_is_current(store, before, description)) {
        *state = TAKE(before);
        return true;
    }
    /* Without a state, the files may have been copied or deleted behind the manifest's back. */
    return link_now(linker, description, prefix, linker->verify || !before, state, error);
}
