#include "store/trace/mounts.h"

#include <errno.h>
#include <sys/syscall.h>

#include "store/trace/call.h"
#include "store/util/link_walk.h"
#include "store/util/path.h"
#include "store/util/text.h"

enum { REMEMBERED_FILES = 200000 };

/* What a path has in common with those below it: nothing, for the root. */
static size_t prefix_length(const char *path)
{
    return path[1] ? strlen(path) : 0;
}

static struct mount *find_longest(const struct map *map, const char *path)
{
    struct slice part = slice_of(path);
    for (;;) {
        const struct map_entry *entry = map_find(map, part);
        const char *slash = memrchr(part.data, '/', part.length);
        if (entry || !slash || part.length == 1)
            return entry ? entry->value : NULL;
        part.length = slash > path ? (size_t)(slash - path) : 1;
    }
}

struct mount *mounts_add(struct mounts *mounts, const char *path, const char *source, mode_t type)
{
    struct mount *mount = find_longest(&mounts->by_path, path);
    if (mount)
        mount->has_mounts = true;
    if (!mount || !text_equal(mount->path, path)) {
        mount = NEW(struct mount);
        mount->path = text_copy(path);
        map_put(&mounts->by_path, path, mount);
    }
    free(mount->source);
    mount->source = text_copy(source);
    mount->type = type & S_IFMT;
    map_put(&mounts->by_source, source, mount);
    return mount;
}

static bool exchange_prefix(const char *name, const char *old, const char *new, char *result)
{
    const char *rest = name[1] ? name + prefix_length(old) : "";
    size_t length = *rest ? prefix_length(new) : strlen(new);
    if (length + strlen(rest) >= PATH_MAX)
        return false;
    strcpy(mempcpy(result, new, length), rest);
    return true;
}

bool mount_locate(const struct mount *mount, const char *path, char *file)
{
    return exchange_prefix(path, mount->path, mount->source, file);
}

const struct mount *mounts_name(const struct mounts *mounts, const char *file, char *path)
{
    const struct mount *mount = file[0] == '/' ? find_longest(&mounts->by_source, file) : NULL;
    return mount && exchange_prefix(file, mount->source, mount->path, path) ? mount : NULL;
}

static long examine_file(const char *file, mode_t *type)
{
    struct stat status = {0};
    long result = call_directly(SYS_lstat, ADDRESS(file), ADDRESS(&status), 0, 0, 0);
    *type = status.st_mode & S_IFMT;
    return result;
}

/* An entry that only one of the other directories has becomes a mount of its own. */
static const struct mount *choose_among(struct mounts *mounts, const struct mount *mount,
                                        const char *path)
{
    const char *start = path + strlen(mount->path) + 1;
    AUTO_FREE char *name = slice_copy((struct slice){start, strcspn(start, "/")});
    AUTO_FREE char *entry = path_join(mount->path, name);
    AUTO_FREE struct link_step *own = NEW(struct link_step);
    mounts_examine(mounts, mount, entry, own);
    free(own->target);
    for (size_t i = 0; !own->type && i < mount->others.count; i++) {
        AUTO_FREE char *file = path_join(mount->others.items[i], name);
        if (examine_file(file, &own->type) == 0) {
            struct mount *added = mounts_add(mounts, entry, file, own->type);
            added->read_only = mount->read_only;
            added->change = mount->change;
            return added;
        }
    }
    return mount;
}

const struct mount *mounts_find(struct mounts *mounts, const char *path, const struct mount *likely)
{
    if (likely && !likely->has_mounts && !likely->others.count &&
        path_is_within(path, likely->path))
        return likely;
    const struct mount *mount = find_longest(&mounts->by_path, path);
    return mount->others.count && !text_equal(path, mount->path) ? choose_among(mounts, mount, path)
                                                                 : mount;
}

static void forget_files(struct mounts *mounts)
{
    VECTOR_EACH (file, &mounts->files) {
        free(((struct link_step *)file->value)->target);
        free(file->value);
    }
    map_free(&mounts->files);
}

static void copy_step(struct link_step *to, const struct link_step *from)
{
    *to = (struct link_step){.type = from->type, .target = text_copy(from->target)};
}

int mounts_examine(struct mounts *mounts, const struct mount *mount, const char *path,
                   struct link_step *step)
{
    if (mount->type != S_IFLNK && text_equal(path, mount->path)) {
        step->type = mount->type;
        return 0;
    }
    if (mount->hides && mount->hides(mount, path))
        return 0;
    const struct link_step *known = mount->change ? map_get(&mounts->files, path) : NULL;
    if (known) {
        copy_step(step, known);
        return 0;
    }
    char file[PATH_MAX], target[PATH_MAX];
    if (!mount_locate(mount, path, file))
        return -ENAMETOOLONG;
    long result = examine_file(file, &step->type);
    if (S_ISLNK(step->type) && (result = call_read_link(file, target)) >= 0)
        step->target = text_copy(target);
    if (result < 0) {
        step->type = 0;
        if (result != -ENOENT)
            return (int)result;
    }
    if (mount->change == MOUNT_FIXED || (mount->change == MOUNT_GROWS && step->type)) {
        if (mounts->files.count == REMEMBERED_FILES)
            forget_files(mounts);
        struct link_step *remembered = NEW(struct link_step);
        copy_step(remembered, step);
        map_put(&mounts->files, path, remembered);
    }
    return 0;
}

void mounts_free(struct mounts *mounts)
{
    VECTOR_EACH (entry, &mounts->by_path) {
        struct mount *mount = entry->value;
        free(mount->path);
        free(mount->source);
        strings_free(&mount->others);
        free(mount);
    }
    map_free(&mounts->by_path);
    map_free(&mounts->by_source);
    forget_files(mounts);
}
