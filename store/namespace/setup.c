#include "store/namespace/setup.h"

#include <errno.h>
#include <sys/mount.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "store/namespace/namespace_errors.h"
#include "store/util/file.h"
#include "store/util/text.h"

struct setup_step *setup_add(struct setup *setup, enum setup_action action, const char *path)
{
    VECTOR_PUSH(setup, (struct setup_step){.action = action, .path = text_copy(path)});
    return &setup->items[setup->count - 1];
}

void setup_file(struct setup *setup, const char *path, const char *contents)
{
    setup_add(setup, SETUP_FILE, path)->data = text_copy(contents);
}

void setup_link(struct setup *setup, const char *path, const char *target)
{
    setup_add(setup, SETUP_LINK, path)->source = text_copy(target);
}

struct setup_step *setup_mount(struct setup *setup, const char *type, const char *path,
                               unsigned long flags, const char *options)
{
    struct setup_step *step = setup_add(setup, SETUP_MOUNT, path);
    step->source = text_copy(type);
    step->type = type;
    step->flags = flags;
    step->data = text_copy(options);
    return step;
}

void setup_parents(struct setup *setup, const char *path)
{
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        AUTO_FREE char *parent = slice_copy((struct slice){path, slash - path});
        setup_add(setup, SETUP_DIRECTORY, parent);
    }
}

struct setup_step *setup_bind(struct setup *setup, const char *source, const char *path)
{
    struct setup_step *step = setup_mount(setup, NULL, path, MS_BIND | MS_REC, NULL);
    step->source = text_copy(source);
    return step;
}

void setup_show(struct setup *setup, const char *source, mode_t mode, const char *path,
                bool read_only)
{
    setup_add(setup, S_ISDIR(mode) ? SETUP_DIRECTORY : SETUP_FILE, path);
    setup_bind(setup, source, path);
    if (read_only)
        setup_add(setup, S_ISCHR(mode) ? SETUP_DEVICE : SETUP_READ_ONLY, path);
}

void setup_identity(struct setup *setup, uid_t user, gid_t group)
{
    /* The kernel lets a process map its own group only once it has given up setgroups. gVisor has
     * no such file, and no such rule. */
    struct setup_step *denial = setup_add(setup, SETUP_MAP, "/proc/self/setgroups");
    denial->data = text_copy("deny");
    denial->optional = true;
    setup_add(setup, SETUP_MAP, "/proc/self/uid_map")->data =
        text_format("%u %u 1", user, geteuid());
    setup_add(setup, SETUP_MAP, "/proc/self/gid_map")->data =
        text_format("%u %u 1", group, getegid());
}

static bool write_file(const char *path, int flags, const char *data)
{
    AUTO_CLOSE int file = open(path, O_WRONLY | O_CLOEXEC | flags, 0644);
    return file >= 0 && (!data || write(file, data, strlen(data)) >= 0);
}

/* A user namespace may not lift the restrictions that a mount came with, so they are repeated. */
static bool remount(const char *path, unsigned long flags)
{
    struct statfs status;
    if (statfs(path, &status) != 0)
        return false;
    flags |= MS_REMOUNT | MS_BIND | MS_NOSUID | (status.f_flags & ST_NODEV ? MS_NODEV : 0) |
             (status.f_flags & ST_NOEXEC ? MS_NOEXEC : 0);
    return mount(NULL, path, NULL, flags, NULL) == 0;
}

/* Linux lets a device on a read-only mount be written to. gVisor does not, and a script that cannot
 * open /dev/null may go on, to another result. */
static bool protect_device(const char *path)
{
    return remount(path, MS_RDONLY) &&
           (access(path, W_OK) == 0 || errno != EROFS || remount(path, 0));
}

static bool apply(const struct setup_step *step)
{
    const char *path = step->path;
    switch (step->action) {
    case SETUP_MAP: return write_file(path, 0, step->data);
    case SETUP_FILE: return write_file(path, O_CREAT | O_EXCL, step->data);
    case SETUP_DIRECTORY: return mkdir(path, 0755) == 0 || errno == EEXIST;
    case SETUP_LINK: return symlink(step->source, path) == 0;
    case SETUP_MOUNT: return mount(step->source, path, step->type, step->flags, step->data) == 0;
    case SETUP_READ_ONLY: return remount(path, MS_RDONLY);
    case SETUP_DEVICE: return protect_device(path);
    case SETUP_ENTER: return chdir(path) == 0;
    case SETUP_PIVOT:
        /* This stacks the old root on the new one, which saves a directory to put it in. */
        return syscall(SYS_pivot_root, path, path) == 0 && umount2(path, MNT_DETACH) == 0;
    case SETUP_COVER:
        /* After a plain chroot, the kernel would refuse further user namespaces. */
        return mount(path, "/", NULL, MS_MOVE, NULL) == 0 && chroot(path) == 0;
    }
    return false;
}

size_t setup_apply(const struct setup *setup)
{
    size_t index = 0;
    while (index < setup->count && (apply(&setup->items[index]) || setup->items[index].optional))
        index++;
    return index;
}

bool setup_explain(const struct setup_step *step, int code, struct error *error)
{
    const char *path = step->path;
    errno = code;
    switch (step->action) {
    case SETUP_MAP:
        error_system(error, "a user namespace was made, but writing %s was refused", path);
        return namespace_error_powerless(error);
    case SETUP_FILE:
    case SETUP_DIRECTORY:
    case SETUP_LINK: return error_system(error, "cannot create '%s'", path);
    case SETUP_DEVICE:
    case SETUP_READ_ONLY: return error_system(error, "cannot make '%s' read-only", path);
    case SETUP_ENTER: return error_system(error, "cannot enter '%s'", path);
    case SETUP_PIVOT:
    case SETUP_COVER: return error_system(error, "cannot change the root directory");
    case SETUP_MOUNT: break;
    }
    if (step->source)
        error_system(error, "cannot mount '%s' on '%s'", step->source, path);
    else
        error_system(error, "cannot change the mount at '%s'", path);
    if (code != EPERM && code != EACCES)
        return false;
    if (step->type && text_equal(step->type, "proc"))
        return namespace_error_proc(error);
    return step->flags & MS_BIND ? false : namespace_error_powerless(error);
}

void setup_free(struct setup *setup)
{
    VECTOR_EACH (step, setup) {
        free(step->path);
        free(step->source);
        free(step->data);
    }
    free(setup->items);
    *setup = (struct setup){0};
}
