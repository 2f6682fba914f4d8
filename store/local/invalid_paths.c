#include "store/local/invalid_paths.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "store/local/range_lock.h"
#include "store/local/session.h"
#include "store/local/transaction.h"
#include "store/util/file.h"

bool invalid_paths_evict(struct store *store, const char *path, const struct staging *trash,
                         struct error *error)
{
    const char *name = store_path_base_name(path);
    if (unlinkat(store->at_store, name, 0) == 0 || errno == ENOENT)
        return true;
    if (errno != EISDIR)
        return error_system(error, "cannot remove '%s'", path);
    /* A directory must be writable to move, since its ".." changes. Without a trash, as on a full
     * disk, it goes where it is. */
    if (trash->path && fchmodat(store->at_store, name, S_IRWXU, 0) == 0 &&
        renameat(store->at_store, name, trash->descriptor, name) == 0)
        return true;
    return tree_remove(store->at_store, name, error);
}

static bool select_invalid_on_disk(struct store *store, const struct strings *paths,
                                   struct strings *on_disk, struct error *error)
{
    AUTO_STRINGS invalid = {0};
    if (paths->count > 0 && !store_select_invalid(store, paths, &invalid, error))
        return false;
    VECTOR_EACH (path, &invalid)
        if (file_exists(store->at_store, store_path_base_name(*path)))
            strings_add(on_disk, *path);
    strings_make_set(on_disk);
    return true;
}

static void note_root(void *roots, const char *path, unsigned process)
{
    (void)process;
    map_add(roots, path);
}

bool invalid_paths_remove(struct store *store, const struct strings *paths, struct strings *removed,
                          struct error *error)
{
    AUTO_STRINGS suspects = {0};
    if (!select_invalid_on_disk(store, paths, &suspects, error))
        return false;
    if (suspects.count == 0)
        return true;

    /* Declared first, the trash is emptied last, when the gate is open again. */
    AUTO_STAGING trash = {0};
    AUTO_ERROR ignored = {0};
    staging_create(store, &trash, &ignored);

    /* Whoever writes a path holds it as a root until it is valid. So one that has no root, and
     * after that is found invalid, is nobody's. */
    AUTO_RANGE_LOCKS gate = -1;
    AUTO_MAP roots = {0};
    AUTO_STRINGS on_disk = {0};
    if (!sessions_close_gate(store, &gate, error) ||
        !sessions_each_root(store, note_root, &roots, error) ||
        !select_invalid_on_disk(store, &suspects, &on_disk, error) ||
        !transactions_sync(store, error))
        return false;
    VECTOR_EACH (path, &on_disk) {
        if (map_has(&roots, *path))
            continue;
        if (!invalid_paths_evict(store, *path, &trash, error))
            return false;
        if (removed)
            strings_add(removed, *path);
    }
    return true;
}
