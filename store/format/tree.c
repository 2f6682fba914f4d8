#include "store/format/tree.h"

#include <errno.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "store/util/file.h"

struct walk {
    struct tree_visitor *visitor;
    struct buffer shown; /* of the current entry */
    size_t root_length;  /* how much of that is the root's name */
};

static enum tree_type type_of(mode_t mode)
{
    if (S_ISREG(mode))
        return TREE_FILE;
    if (S_ISDIR(mode))
        return TREE_DIRECTORY;
    return S_ISLNK(mode) ? TREE_LINK : TREE_SPECIAL;
}

/* The buffer may have moved since the entry was last named. */
static void name_entry(const struct walk *walk, struct tree_entry *entry)
{
    entry->shown = buffer_text(&walk->shown);
    entry->path =
        walk->shown.length > walk->root_length ? entry->shown + walk->root_length + 1 : "";
}

static bool visit(struct walk *walk, int at, const char *name, unsigned depth, struct error *error);

static bool visit_children(struct walk *walk, int directory, unsigned depth, struct error *error)
{
    AUTO_STRINGS names = {0};
    if (!directory_list(directory, ".", &names, error))
        return error_context(error, "in '%s'", buffer_text(&walk->shown));
    if (names.count > 0 && depth == TREE_DEPTH_LIMIT)
        return error_set(error, "'%.*s' nests more than %d directories deep",
                         (int)walk->root_length, buffer_text(&walk->shown), TREE_DEPTH_LIMIT);
    size_t length = walk->shown.length;
    VECTOR_EACH (name, &names) {
        buffer_append_char(&walk->shown, '/');
        buffer_append_text(&walk->shown, *name);
        if (!visit(walk, directory, *name, depth + 1, error))
            return false;
        buffer_truncate(&walk->shown, length);
    }
    return true;
}

static bool visit(struct walk *walk, int at, const char *name, unsigned depth, struct error *error)
{
    struct tree_entry entry = {.at = at, .name = name, .directory = -1};
    name_entry(walk, &entry);
    if (fstatat(at, name, &entry.status, AT_SYMLINK_NOFOLLOW) != 0)
        return (errno == ENOENT && walk->visitor->volatile_names) ||
               error_system(error, "cannot read '%s'", entry.shown);
    entry.type = type_of(entry.status.st_mode);
    if (!walk->visitor->enter(walk->visitor, &entry, error))
        return false;
    if (entry.skip)
        return true;

    AUTO_CLOSE int directory = -1;
    if (entry.type == TREE_DIRECTORY && (!tree_entry_open(&entry, &directory, error) ||
                                         !visit_children(walk, directory, depth, error)))
        return false;
    name_entry(walk, &entry);
    entry.directory = directory;
    return !walk->visitor->leave || walk->visitor->leave(walk->visitor, &entry, error);
}

bool tree_walk(int at, const char *path, struct tree_visitor *visitor, struct error *error)
{
    struct walk walk = {.visitor = visitor, .root_length = strlen(path)};
    buffer_append_text(&walk.shown, path);
    bool walked = visit(&walk, at, path, 0, error);
    buffer_free(&walk.shown);
    return walked;
}

bool tree_entry_open(const struct tree_entry *entry, int *descriptor, struct error *error)
{
    /* Without O_NONBLOCK, a FIFO that has taken the file's place would hang us. */
    int kind = entry->type == TREE_DIRECTORY ? O_DIRECTORY : O_NONBLOCK;
    *descriptor = openat(entry->at, entry->name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC | kind);
    return *descriptor >= 0 || error_system(error, "cannot open '%s'", entry->shown);
}

static const struct timespec times[2] = {{.tv_sec = TREE_TIME}, {.tv_sec = TREE_TIME}};

bool tree_date(int descriptor)
{
    return futimens(descriptor, times) == 0;
}

bool tree_seal(int descriptor, mode_t mode)
{
    return fchmod(descriptor, mode) == 0 && tree_date(descriptor);
}

struct canonicaliser {
    struct tree_visitor visitor;
    struct tree_size size;
    bool files_are_bare; /* of attributes */
};

/* Returns whether it had any, and then leaves it writable. Security labels and the access lists of
 * NFS cannot be removed, and are in no hash. */
static bool drop_attributes(int descriptor)
{
    ssize_t length = flistxattr(descriptor, NULL, 0);
    if (length <= 0)
        return false;
    AUTO_FREE char *names = memory_allocate((size_t)length);
    length = flistxattr(descriptor, names, (size_t)length);
    fchmod(descriptor, S_IRWXU);
    for (ssize_t offset = 0; offset < length; offset += (ssize_t)strlen(names + offset) + 1)
        fremovexattr(descriptor, names + offset);
    return true;
}

static bool check_entry(struct tree_visitor *visitor, struct tree_entry *entry, struct error *error)
{
    struct tree_size *size = &CONTAINER_OF(visitor, struct canonicaliser, visitor)->size;
    mode_t mode = entry->status.st_mode;
    if (entry->type == TREE_SPECIAL)
        return error_set(error, "'%s' is a device, FIFO or socket, which the store cannot hold",
                         entry->shown);
    /* A directory inherits setgid from a shared parent, through no fault of its maker. */
    if (entry->type == TREE_FILE && (mode & (S_ISUID | S_ISGID)))
        return error_set(error, "'%s' is setuid or setgid, which the store does not allow",
                         entry->shown);
    size->entries++;
    size->bytes += entry->type == TREE_FILE ? (uint64_t)entry->status.st_size : 0;

    mode_t needed = entry->type == TREE_DIRECTORY ? S_IRUSR | S_IXUSR : S_IRUSR;
    return (mode & needed) == needed ||
           fchmodat(entry->at, entry->name, (mode & S_IRWXU) | needed, 0) == 0 ||
           error_system(error, "cannot make '%s' readable", entry->shown);
}

static bool seal_entry(struct tree_visitor *visitor, struct tree_entry *entry, struct error *error)
{
    const struct canonicaliser *canonicaliser =
        CONTAINER_OF(visitor, struct canonicaliser, visitor);
    const struct stat *status = &entry->status;
    bool dated = status->st_mtim.tv_sec == TREE_TIME && status->st_mtim.tv_nsec == 0;
    if (entry->type == TREE_LINK)
        return dated || utimensat(entry->at, entry->name, times, AT_SYMLINK_NOFOLLOW) == 0 ||
               error_system(error, "cannot set the time of '%s'", entry->shown);

    mode_t mode = entry->type == TREE_DIRECTORY || (status->st_mode & S_IXUSR) ? 0555 : 0444;
    bool sealed = dated && (status->st_mode & ALLPERMS) == mode;
    if (sealed && entry->type == TREE_FILE && canonicaliser->files_are_bare)
        return true;
    AUTO_CLOSE int file = -1;
    if (entry->type == TREE_FILE && !tree_entry_open(entry, &file, error))
        return false;
    int descriptor = entry->type == TREE_FILE ? file : entry->directory;
    if (!drop_attributes(descriptor) && sealed)
        return true;
    return tree_seal(descriptor, mode) ||
           error_system(error, "cannot make '%s' read-only", entry->shown);
}

static bool canonicalise(int at, const char *path, bool files_are_bare, struct tree_size *size,
                         struct error *error)
{
    struct canonicaliser canonicaliser = {.visitor = {check_entry, seal_entry},
                                          .files_are_bare = files_are_bare};
    if (!tree_walk(at, path, &canonicaliser.visitor, error))
        return false;
    if (size) {
        size->entries += canonicaliser.size.entries;
        size->bytes += canonicaliser.size.bytes;
    }
    return true;
}

bool tree_canonicalise(int at, const char *path, struct tree_size *size, struct error *error)
{
    return canonicalise(at, path, false, size, error);
}

bool tree_canonicalise_unpacked(int at, const char *path, struct tree_size *size,
                                struct error *error)
{
    AUTO_CLOSE int root = openat(at, path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    bool bare = root >= 0 && fgetxattr(root, "system.posix_acl_default", NULL, 0) < 0;
    return canonicalise(at, path, bare, size, error);
}
