/* A build can leave a tree deeper than any stack or descriptor limit. So the walk holds one
 * descriptor, climbs through "..", and checks that it arrives where it came from. */
#include <errno.h>
#include <unistd.h>

#include "store/util/file.h"

struct level {
    struct strings names; /* not yet removed; while deeper levels exist, the last leads to them */
    dev_t device;
    ino_t inode;
};

struct removal_walk {
    VECTOR(struct level) levels;
    int directory; /* of the last level */
};

static void walk_free(struct removal_walk *walk)
{
    VECTOR_EACH (level, &walk->levels)
        strings_free(&level->names);
    free(walk->levels.items);
    file_close(&walk->directory);
}

static int open_directory(int at, const char *name)
{
    return openat(at, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static bool descend(struct removal_walk *walk, int at, const char *name, struct error *error)
{
    AUTO_CLOSE int directory = open_directory(at, name);
    if (directory < 0 && errno == EACCES && fchmodat(at, name, S_IRWXU, AT_SYMLINK_NOFOLLOW) == 0)
        directory = open_directory(at, name);
    struct stat status;
    if (directory < 0 || fstat(directory, &status) != 0)
        return error_system(error, "cannot open '%s'", name);
    if ((status.st_mode & S_IRWXU) != S_IRWXU && fchmod(directory, S_IRWXU) != 0)
        return error_system(error, "cannot make '%s' writable", name);

    file_close(&walk->directory);
    walk->directory = file_take(&directory);
    VECTOR_PUSH(&walk->levels, (struct level){.device = status.st_dev, .inode = status.st_ino});
    return directory_list(walk->directory, ".", &walk->levels.items[walk->levels.count - 1].names,
                          error);
}

/* Leaves a directory that is now empty, and removes it. */
static bool ascend(struct removal_walk *walk, struct error *error)
{
    strings_free(&walk->levels.items[--walk->levels.count].names);
    struct level *level = &walk->levels.items[walk->levels.count - 1];
    AUTO_FREE char *name = level->names.items[--level->names.count];

    AUTO_CLOSE int emptied = walk->directory;
    walk->directory = open_directory(emptied, "..");
    struct stat status;
    if (walk->directory < 0 || fstat(walk->directory, &status) != 0)
        return error_system(error, "cannot leave '%s'", name);
    if (status.st_dev != level->device || status.st_ino != level->inode)
        return error_set(error, "'%s' was moved meanwhile", name);
    return unlinkat(walk->directory, name, AT_REMOVEDIR) == 0 || errno == ENOENT ||
           error_system(error, "at '%s'", name);
}

static bool empty_directory(int at, const char *path, struct error *error)
{
    CLEANUP(walk_free) struct removal_walk walk = {.directory = -1};
    bool going = descend(&walk, at, path, error);
    while (going) {
        struct strings *names = &walk.levels.items[walk.levels.count - 1].names;
        if (names->count == 0) {
            if (walk.levels.count == 1)
                return true;
            going = ascend(&walk, error);
            continue;
        }
        const char *name = names->items[names->count - 1];
        if (unlinkat(walk.directory, name, 0) == 0 || errno == ENOENT)
            free(names->items[--names->count]);
        else if (errno == EISDIR)
            going = descend(&walk, walk.directory, name, error);
        else
            going = error_system(error, "at '%s'", name);
    }
    return false;
}

bool tree_remove(int at, const char *path, struct error *error)
{
    if (unlinkat(at, path, 0) == 0 || errno == ENOENT)
        return true;
    if (errno != EISDIR)
        return error_system(error, "cannot remove '%s'", path);
    if (!empty_directory(at, path, error))
        return error_context(error, "cannot remove '%s'", path);
    return unlinkat(at, path, AT_REMOVEDIR) == 0 || errno == ENOENT ||
           error_system(error, "cannot remove '%s'", path);
}
