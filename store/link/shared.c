#include "store/link/shared.h"

#include <errno.h>
#include <unistd.h>

#include "store/format/store_path.h"
#include "store/link/folder.h"
#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"

#define SHARED "nix/real"
#define RECORDS SHARED "/.records"
#define SHORT_NAMES "nix/r"

enum { SHORTEST_NAME = 6 };

char *shared_path(const struct store *store, const char *path)
{
    AUTO_FREE char *folder = path_join(store_root(store), SHARED);
    return text_format("%s%s", folder, path + strlen(STORE_DIRECTORY));
}

char *shared_records(const struct store *store, const char *path)
{
    AUTO_FREE char *folder = path_join(store_root(store), RECORDS);
    return path_join(folder, store_path_base_name(path));
}

bool shared_short_name(const struct store *store, const char *path, size_t limit, char **name,
                       struct error *error)
{
    AUTO_FREE char *real = shared_path(store, path);
    if (strlen(real) <= limit) {
        *name = TAKE(real);
        return true;
    }
    AUTO_FREE char *folder = path_join(store_root(store), SHORT_NAMES);
    AUTO_FREE char *target = path_relative(folder, real);
    for (int digits = SHORTEST_NAME; digits <= STORE_DIGEST_LENGTH; digits++) {
        AUTO_FREE char *link = text_format("%s/%.*s", folder, digits, store_path_base_name(path));
        AUTO_FREE char *present = NULL;
        if (strlen(link) > limit)
            break;
        if (!directory_create(AT_FDCWD, folder, 0755, error))
            return false;
        if (symlink(target, link) != 0 && errno != EEXIST)
            return error_system(error, "cannot create the link '%s'", link);
        if (!file_read_link(AT_FDCWD, link, &present, error))
            return false;
        if (text_equal(present, target)) {
            *name = TAKE(link);
            break;
        }
    }
    return true;
}

static bool is_obsolete(struct store *store, const char *base_name, struct store_path *path,
                        bool *obsolete, struct error *error)
{
    AUTO_ERROR malformed = {0};
    bool valid = true;
    if (store_path_from_base_name(slice_of(base_name), path, &malformed) &&
        !store_is_valid(store, path->text, &valid, error))
        return false;
    *obsolete = !valid;
    return true;
}

/* The lock keeps out a command that has just made the path valid again. */
static bool prune_folder(struct store *store, const char *base_name, struct error *error)
{
    struct store_path path;
    bool obsolete = false;
    if (!is_obsolete(store, base_name, &path, &obsolete, error))
        return false;
    if (!obsolete)
        return true;
    AUTO_FREE char *real = shared_path(store, path.text);
    AUTO_FREE char *records = shared_records(store, path.text);
    AUTO_FREE char *state = path_join(records, FOLDER_STATE);
    AUTO_CLOSE int lock = -1;
    return folder_lock(records, NULL, &lock, error) &&
           is_obsolete(store, base_name, &path, &obsolete, error) &&
           (!obsolete ||
            (tree_remove(AT_FDCWD, state, error) && tree_remove(AT_FDCWD, real, error) &&
             tree_remove(AT_FDCWD, records, error)));
}

static bool prune_short_name(struct store *store, const char *link, struct error *error)
{
    AUTO_FREE char *target = NULL;
    struct store_path path;
    bool obsolete = false;
    return file_read_link(AT_FDCWD, link, &target, error) &&
           is_obsolete(store, path_base_name(target), &path, &obsolete, error) &&
           (!obsolete || tree_remove(AT_FDCWD, link, error));
}

static bool list_if_present(const char *folder, struct strings *names, struct error *error)
{
    return !file_exists(AT_FDCWD, folder) || directory_list(AT_FDCWD, folder, names, error);
}

bool shared_prune(struct store *store, struct error *error)
{
    AUTO_FREE char *records = path_join(store_root(store), RECORDS);
    AUTO_FREE char *short_names = path_join(store_root(store), SHORT_NAMES);
    AUTO_STRINGS folders = {0};
    AUTO_STRINGS links = {0};
    if (!list_if_present(records, &folders, error) || !list_if_present(short_names, &links, error))
        return false;
    VECTOR_EACH (name, &folders)
        if (!prune_folder(store, *name, error))
            return false;
    VECTOR_EACH (name, &links) {
        AUTO_FREE char *link = path_join(short_names, *name);
        if (!prune_short_name(store, link, error))
            return false;
    }
    return true;
}
