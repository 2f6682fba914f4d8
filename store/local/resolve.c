/* Between logical paths and the names of files. */
#include "store/local/handle.h"
#include "store/util/file.h"
#include "store/util/link_walk.h"
#include "store/util/path.h"
#include "store/util/text.h"

char *store_physical_path(const struct store *store, const char *path)
{
    return text_format("%s%s", text_equal(store->root, "/") ? "" : store->root, path);
}

bool store_path_in_file_name(const char *file, struct store_path *path)
{
    for (const char *at = file; (at = strstr(at, STORE_DIRECTORY "/")); at++)
        if (store_path_containing(at, path))
            return true;
    return false;
}

struct store_walk {
    struct link_walk walk;
    const struct store *store;
    struct store_path *found;
};

static void store_walk_free(struct store_walk *search)
{
    link_walk_free(&search->walk);
}

static bool examine_logical(struct link_walk *walk, struct error *error)
{
    const char *path = walk->path.data;
    if (path_is_within(STORE_DIRECTORY, path)) {
        walk->last.type = S_IFDIR;
        return true;
    }
    if (!path_is_within(path, STORE_DIRECTORY))
        return link_walk_examine_file(walk, path, error);
    const struct store *store = CONTAINER_OF(walk, struct store_walk, walk)->store;
    AUTO_FREE char *physical = store_physical_path(store, path);
    return link_walk_examine_file(walk, physical, error);
}

bool store_follow_links(const struct store *store, const char *path, char **real,
                        struct error *error)
{
    CLEANUP(store_walk_free)
    struct store_walk search = {{.examine = examine_logical}, .store = store};
    if (!link_walk(&search.walk, path, error))
        return false;
    *real = buffer_take(&search.walk.path);
    return true;
}

/* It looks at what is left of the name too: a store's directory may itself be a link. */
static bool stop_at_store_path(struct link_walk *walk, struct error *error)
{
    AUTO_FREE char *whole = text_format("%s%s", walk->path.data, walk->rest);
    AUTO_FREE char *normal = path_normalise(slice_of(whole));
    walk->last.stop =
        store_path_in_file_name(normal, CONTAINER_OF(walk, struct store_walk, walk)->found);
    return walk->last.stop || link_walk_examine_file(walk, walk->path.data, error);
}

bool store_path_behind_links(const char *file, struct store_path *path)
{
    AUTO_ERROR ignored = {0};
    CLEANUP(store_walk_free)
    struct store_walk search = {
        {.past_files = true, .past_missing = true, .examine = stop_at_store_path}, .found = path};
    return link_walk(&search.walk, file, &ignored) && search.walk.last.stop;
}

bool store_resolve(struct store *store, const char *typed, char **path, struct error *error)
{
    AUTO_FREE char *file = NULL;
    struct store_path found;
    if (!path_absolute(typed, &file, error))
        return false;
    if (store_path_behind_links(file, &found)) {
        *path = text_copy(found.text);
        return true;
    }
    if (text_starts_with(file, STORE_DIRECTORY "/") && !store_path_check(slice_of(file), error))
        return false;
    if (!file_exists(AT_FDCWD, file))
        return error_set(error, "'%s' does not exist", typed);
    return error_set(error, "'%s' is neither in the store '%s' nor a link into it", typed,
                     store->root);
}

bool store_fail_invalid(const struct store *store, const char *path, struct error *error)
{
    error_set(error, "path '%s' is not valid", path);
    return error_hint(error, "it is not in the store '%s': build it or copy it there first",
                      store->root);
}
