#include "store/sandbox/traced/root.h"

#include <errno.h>
#include <unistd.h>

#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"

struct root_draft {
    struct traced_root *root;
    const char *directory;
    struct tracer *tracer;
};

/* Finds where on the host `path` would lie without a mount of its own, and makes the directories
 * above it. It follows no link, and writes nothing outside the sandbox's directory. `file` is left
 * empty if the path lies in a directory of the host's, such as /proc. */
static bool make_way(const struct root_draft *draft, const char *path, char *file,
                     struct error *error)
{
    AUTO_FREE char *parent = path_parent(path);
    const struct mount *mount = mounts_find(&draft->tracer->mounts, parent, NULL);
    file[0] = '\0';
    if (!path_is_within(mount->source, draft->directory))
        return true;
    if (!mount_locate(mount, path, file))
        return error_set(error, "the path '%.60s...' is too long", path);
    for (char *slash = file + strlen(mount->source); (slash = strchr(slash + 1, '/'));) {
        struct stat status;
        *slash = '\0';
        if (mkdir(file, 0755) != 0 && (lstat(file, &status) != 0 || !S_ISDIR(status.st_mode)))
            return error_system(error, "cannot create the directories above '%s'", path);
        *slash = '/';
    }
    return true;
}

static bool make_mount_point(const char *file, mode_t type)
{
    if (S_ISDIR(type))
        return mkdir(file, 0755) == 0 || errno == EEXIST;
    AUTO_CLOSE int made = open(file, O_RDONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0644);
    return made >= 0;
}

static struct mount *mount_own(const struct root_draft *draft, const char *path, const char *name)
{
    AUTO_FREE char *source = path_join(draft->directory, name);
    return mounts_add(&draft->tracer->mounts, path, source, S_IFDIR);
}

static bool mount_foreign(const struct root_draft *draft, const struct sandbox_layout_entry *entry,
                          struct error *error)
{
    AUTO_FREE char *source = realpath(entry->source, NULL);
    if (!source)
        return error_system(error, "cannot find '%s'", entry->source);
    struct mount *mount = mounts_add(&draft->tracer->mounts, entry->path, source, entry->type);
    mount->read_only = !entry->writable;
    mount->has_devices = S_ISDIR(entry->type) && path_is_within(entry->path, "/dev");
    mount->change = entry->kind == LAYOUT_INPUT ? MOUNT_FIXED : MOUNT_CHANGES;
    return true;
}

static bool add_entry(const struct root_draft *draft, const struct sandbox_layout_entry *entry,
                      struct error *error)
{
    char file[PATH_MAX];
    if (!make_way(draft, entry->path, file, error))
        return false;
    if (entry->kind == LAYOUT_TEXT)
        return file_write(AT_FDCWD, file, slice_of(entry->source), 0644, error);
    if (entry->kind == LAYOUT_LINK)
        return symlink(entry->source, file) == 0 ||
               error_system(error, "cannot create '%s'", entry->path);
    if (file[0] && !make_mount_point(file, entry->type))
        return error_system(error, "cannot create '%s'", entry->path);

    AUTO_FREE char *generated = NULL;
    switch (entry->kind) {
    case LAYOUT_WORK: mount_own(draft, entry->path, entry->source); break;
    case LAYOUT_MEMORY: mount_own(draft, entry->path, TRACED_FOLDER "/memory"); break;
    case LAYOUT_EMPTY:
        mount_own(draft, entry->path, TRACED_FOLDER "/empty")->read_only = true;
        break;
    case LAYOUT_PROCESSES:
        generated = path_join(draft->directory, TRACED_GENERATED);
        traced_proc_mount(&draft->root->proc, draft->tracer, file, generated);
        break;
    case LAYOUT_TERMINALS:
        traced_terminals_mount(&draft->root->terminals, draft->tracer, file);
        break;
    default: return mount_foreign(draft, entry, error);
    }
    return true;
}

bool traced_root_make(struct traced_root *root, const struct sandbox_layout *layout,
                      const char *directory, struct tracer *tracer, struct error *error)
{
    static const char *const folders[] = {TRACED_FOLDER, TRACED_FOLDER "/root",
                                          TRACED_FOLDER "/memory", TRACED_FOLDER "/empty",
                                          TRACED_GENERATED};
    for (size_t i = 0; i < ARRAY_LENGTH(folders); i++) {
        AUTO_FREE char *folder = path_join(directory, folders[i]);
        if (!make_mount_point(folder, S_IFDIR))
            return error_system(error, "cannot create '%s'", folder);
    }
    const struct root_draft draft = {root, directory, tracer};
    struct mount *top = mount_own(&draft, "/", TRACED_FOLDER "/root");
    top->read_only = true;
    top->change = MOUNT_FIXED;
    VECTOR_EACH (entry, layout)
        if (!add_entry(&draft, entry, error))
            return false;
    return true;
}
