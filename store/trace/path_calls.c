#include "store/trace/path_calls.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/inotify.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <utime.h>

#include "store/trace/exec.h"
#include "store/trace/lookup.h"
#include "store/trace/quick.h"
#include "store/util/file.h"
#include "store/util/text.h"

enum { NOBODY = 65534 };

enum path_effect {
    LOOKS,
    CHANGES, /* the file, but not its directory */
    CREATES,
    REMOVES,
    RENAMES,
    LINKS,
    OPENS,
    READS_LINK,
};

/* What a call exchanges with the program, besides names. */
enum path_data {
    NO_DATA,
    STATUS,       /* comes back */
    STATUS_X,     /* comes back */
    DISK_STATUS,  /* comes back */
    ACCESS_MODE,  /* a number */
    OWNER,        /* two numbers */
    TWO_SECONDS,  /* or NULL */
    TWO_TIMES,    /* or NULL */
    LINK_TARGET,  /* a string */
    OWN_BUSINESS, /* the call must run in the program */
};

/* Arguments are counted from 1 here, and 0 is none. */
struct path_call {
    int number;
    enum path_effect effect;
    struct {
        unsigned directory, name;
    } first, second;
    unsigned flags; /* AT_*, or those of open or inotify */
    enum path_data data;
    unsigned data_at;
    bool keeps_link;
    int twin; /* for a call on a descriptor: the one that takes a name in its place */
};

static const struct path_call path_calls[] = {
    {.number = SYS_openat, OPENS, {1, 2}, {0}, 3, OWN_BUSINESS},
    {.number = SYS_open, OPENS, {0, 1}, {0}, 2, OWN_BUSINESS},
    {.number = SYS_creat, OPENS, {0, 1}, {0}, 0, OWN_BUSINESS},
    {.number = SYS_stat, LOOKS, {0, 1}, {0}, 0, STATUS, 2},
    {.number = SYS_lstat, LOOKS, {0, 1}, {0}, 0, STATUS, 2, .keeps_link = true},
    {.number = SYS_fstat, LOOKS, {1, 0}, {0}, 0, STATUS, 2, .twin = SYS_stat},
    {.number = SYS_newfstatat, LOOKS, {1, 2}, {0}, 4, STATUS, 3},
    {.number = SYS_statx, LOOKS, {1, 2}, {0}, 3, STATUS_X, 5},
    {.number = SYS_statfs, LOOKS, {0, 1}, {0}, 0, DISK_STATUS, 2},
    {.number = SYS_access, LOOKS, {0, 1}, {0}, 0, ACCESS_MODE, 2},
    {.number = SYS_faccessat, LOOKS, {1, 2}, {0}, 0, ACCESS_MODE, 3},
    {.number = __NR_faccessat2, LOOKS, {1, 2}, {0}, 4, ACCESS_MODE, 3},
    {.number = SYS_readlink, READS_LINK, {0, 1}, .data_at = 2, .keeps_link = true},
    {.number = SYS_readlinkat, READS_LINK, {1, 2}, .data_at = 3, .keeps_link = true},
    {.number = SYS_chdir, LOOKS, {0, 1}, {0}, 0, OWN_BUSINESS},
    {.number = SYS_inotify_add_watch, LOOKS, {0, 2}, {0}, 3, OWN_BUSINESS},
    {.number = SYS_getxattr, LOOKS, {0, 1}, {0}, 0, OWN_BUSINESS},
    {.number = SYS_lgetxattr, LOOKS, {0, 1}, {0}, 0, OWN_BUSINESS, .keeps_link = true},
    {.number = SYS_listxattr, LOOKS, {0, 1}, {0}, 0, OWN_BUSINESS},
    {.number = SYS_llistxattr, LOOKS, {0, 1}, {0}, 0, OWN_BUSINESS, .keeps_link = true},
    {.number = SYS_setxattr, CHANGES, {0, 1}, {0}, 0, OWN_BUSINESS},
    {.number = SYS_lsetxattr, CHANGES, {0, 1}, {0}, 0, OWN_BUSINESS, .keeps_link = true},
    {.number = SYS_removexattr, CHANGES, {0, 1}, {0}, 0, OWN_BUSINESS},
    {.number = SYS_lremovexattr, CHANGES, {0, 1}, {0}, 0, OWN_BUSINESS, .keeps_link = true},
    {.number = SYS_truncate, CHANGES, {0, 1}},
    {.number = SYS_chmod, CHANGES, {0, 1}},
    {.number = SYS_fchmod, CHANGES, {1, 0}, .twin = SYS_chmod},
    {.number = SYS_fchmodat, CHANGES, {1, 2}},
    {.number = SYS_chown, CHANGES, {0, 1}, {0}, 0, OWNER, 2},
    {.number = SYS_lchown, CHANGES, {0, 1}, {0}, 0, OWNER, 2, .keeps_link = true},
    {.number = SYS_fchown, CHANGES, {1, 0}, {0}, 0, OWNER, 2, .twin = SYS_chown},
    {.number = SYS_fchownat, CHANGES, {1, 2}, {0}, 5, OWNER, 3},
    {.number = SYS_utime, CHANGES, {0, 1}, {0}, 0, TWO_SECONDS, 2},
    {.number = SYS_utimes, CHANGES, {0, 1}, {0}, 0, TWO_TIMES, 2},
    {.number = SYS_futimesat, CHANGES, {1, 2}, {0}, 0, TWO_TIMES, 3},
    {.number = SYS_utimensat, CHANGES, {1, 2}, {0}, 4, TWO_TIMES, 3},
    /* The program's umask bears on these four. */
    {.number = SYS_mkdir, CREATES, {0, 1}, {0}, 0, OWN_BUSINESS},
    {.number = SYS_mkdirat, CREATES, {1, 2}, {0}, 0, OWN_BUSINESS},
    {.number = SYS_mknod, CREATES, {0, 1}, {0}, 0, OWN_BUSINESS},
    {.number = SYS_mknodat, CREATES, {1, 2}, {0}, 0, OWN_BUSINESS},
    {.number = SYS_symlink, CREATES, {0, 2}, {0}, 0, LINK_TARGET, 1},
    {.number = SYS_symlinkat, CREATES, {2, 3}, {0}, 0, LINK_TARGET, 1},
    {.number = SYS_unlink, REMOVES, {0, 1}},
    {.number = SYS_unlinkat, REMOVES, {1, 2}},
    {.number = SYS_rmdir, REMOVES, {0, 1}},
    {.number = SYS_rename, RENAMES, {0, 1}, {0, 2}},
    {.number = SYS_renameat, RENAMES, {1, 2}, {3, 4}},
    {.number = SYS_renameat2, RENAMES, {1, 2}, {3, 4}},
    {.number = SYS_link, LINKS, {0, 1}, {0, 2}},
    {.number = SYS_linkat, LINKS, {1, 2}, {3, 4}, 5},
};

/* One call as it is worked on. */
struct path_request {
    struct system_call *call;
    const struct path_call *kind;
    uint64_t flags;
    bool by_descriptor; /* the first file was given by a descriptor alone */
    struct lookup first, second;
};

static uint64_t *argument(const struct path_request *request, unsigned position)
{
    return &request->call->arguments[position - 1];
}

static enum lookup_ending ending_of(const struct path_request *request)
{
    uint64_t flags = request->flags;
    switch (request->kind->effect) {
    case CREATES:
    case REMOVES:
    case RENAMES: return LOOKUP_ENTRY;
    case LINKS: return flags & AT_SYMLINK_FOLLOW ? LOOKUP_FOLLOW : LOOKUP_KEEP_LINK;
    case OPENS:
        return flags & O_NOFOLLOW || (flags & O_CREAT && flags & O_EXCL) ? LOOKUP_KEEP_LINK
                                                                         : LOOKUP_FOLLOW;
    default: break;
    }
    uint64_t keep =
        request->kind->number == SYS_inotify_add_watch ? IN_DONT_FOLLOW : AT_SYMLINK_NOFOLLOW;
    return request->kind->keeps_link || flags & keep ? LOOKUP_KEEP_LINK : LOOKUP_FOLLOW;
}

static int directory_at(const struct path_request *request, unsigned position)
{
    return position ? (int)*argument(request, position) : AT_FDCWD;
}

static int find_first(struct path_request *request)
{
    const struct path_call *kind = request->kind;
    struct system_call *call = request->call;
    int directory = directory_at(request, kind->first.directory);
    uint64_t address = kind->first.name ? *argument(request, kind->first.name) : 0;
    bool may_be_empty = kind->first.directory && kind->effect != OPENS &&
                        (request->flags & AT_EMPTY_PATH || kind->effect == READS_LINK);
    char name[PATH_MAX];
    name[0] = '\0';
    if (address) {
        int result = call_read_path(call, address, name);
        if (result < 0 || (!name[0] && !may_be_empty))
            return result ?: -ENOENT;
    } else if (kind->twin && directory < 0) {
        return -EBADF;
    } else if (!kind->twin && !may_be_empty && (kind->data != TWO_TIMES || directory < 0)) {
        return -EFAULT;
    }
    request->by_descriptor = !name[0];
    if (name[0] || kind->effect != LOOKS)
        return lookup_find(call, directory, name, ending_of(request), &request->first);

    /* What the program has open, it may look at. */
    strcpy(request->first.file, call_descriptor_link(call, directory).text);
    request->first.type = S_IFREG;
    return 0;
}

static int find_second(struct path_request *request)
{
    char name[PATH_MAX];
    int result =
        call_read_path(request->call, *argument(request, request->kind->second.name), name);
    if (result < 0 || !name[0])
        return result ?: -ENOENT;
    return lookup_find(request->call, directory_at(request, request->kind->second.directory), name,
                       LOOKUP_ENTRY, &request->second);
}

static int check_open(const struct path_request *request)
{
    const struct lookup *lookup = &request->first;
    uint64_t flags = request->flags & O_PATH ? O_RDONLY : request->flags;
    if (!lookup->type && !(flags & O_CREAT))
        return -ENOENT;
    if (lookup->type && flags & O_CREAT && flags & O_EXCL)
        return -EEXIST;
    bool writes = !lookup->type || (flags & O_TMPFILE) == O_TMPFILE ||
                  (S_ISREG(lookup->type) && flags & (O_ACCMODE | O_TRUNC));
    return writes && lookup_is_read_only(request->call, lookup) ? -EROFS : 0;
}

static int check_move(const struct path_request *request)
{
    const struct lookup *from = &request->first, *to = &request->second;
    bool linking = request->kind->effect == LINKS;
    if (linking && (!from->type || to->type))
        return from->type ? -EEXIST : -ENOENT;
    if (!linking && (lookup_is_mount_point(from) || lookup_is_mount_point(to)))
        return -EBUSY;
    if (request->call->tracer->confining && from->mount && to->mount && from->mount != to->mount)
        return -EXDEV;
    if (lookup_is_read_only(request->call, to))
        return -EROFS;
    return lookup_is_read_only(request->call, from) ? -EXDEV : 0;
}

/* Returns what the kernel would say, if the mounts were real and it refused the call. */
static int check(const struct path_request *request)
{
    const struct path_call *kind = request->kind;
    const struct lookup *lookup = &request->first;
    bool writes = true;
    switch (kind->effect) {
    case OPENS: return check_open(request);
    case RENAMES:
    case LINKS: return check_move(request);
    case READS_LINK: return S_ISLNK(lookup->type) ? 0 : lookup->type ? -EINVAL : -ENOENT;
    case CREATES:
        if (lookup->type)
            return -EEXIST;
        break;
    case REMOVES:
        if (lookup_is_mount_point(lookup))
            return -EBUSY;
        break;
    case LOOKS:
        writes = kind->data == ACCESS_MODE && *argument(request, kind->data_at) & W_OK &&
                 (S_ISREG(lookup->type) || S_ISDIR(lookup->type));
        /* fall through */
    case CHANGES:
        if (!lookup->type)
            return -ENOENT;
    }
    if (!writes || !lookup_is_read_only(request->call, lookup))
        return 0;
    /* `access` looks at the permissions first. */
    return kind->effect == LOOKS && access(lookup->file, W_OK) != 0 ? -errno : -EROFS;
}

static long read_link(const struct path_request *request)
{
    unsigned at = request->kind->data_at;
    int room = (int)*argument(request, at + 1);
    if (room <= 0)
        return -EINVAL;
    long length = MIN((long)strlen(request->first.target), room);
    return call_write(request->call, *argument(request, at), request->first.target, length)
               ? length
               : -EFAULT;
}

static bool redirect(const struct path_request *request, unsigned position,
                     const struct lookup *lookup)
{
    return !lookup->moved || (*argument(request, position) =
                                  call_lend(request->call, lookup->file, strlen(lookup->file) + 1));
}

union path_buffer {
    struct stat status;
    struct statx status_x;
    struct statfs disk;
    char text[PATH_MAX];
};

static const size_t data_sizes[OWN_BUSINESS] = {
    [STATUS] = sizeof(struct stat),
    [STATUS_X] = sizeof(struct statx),
    [DISK_STATUS] = sizeof(struct statfs),
    [TWO_SECONDS] = sizeof(struct utimbuf),
    [TWO_TIMES] = 2 * sizeof(struct timespec),
};

/* As in a user namespace, one user and one group exist. */
static bool take_id(uint64_t *id, uint32_t seeming, uint32_t real)
{
    if ((uint32_t)*id != seeming)
        return (uint32_t)*id == UINT32_MAX;
    *id = real;
    return true;
}

static void give_owner(const struct tracer *tracer, uint32_t *user, uint32_t *group)
{
    *user = *user == tracer->real.user ? tracer->seeming.user : NOBODY;
    *group = *group == tracer->real.group ? tracer->seeming.group : NOBODY;
}

static int take_data(const struct path_request *request, union path_buffer *buffer)
{
    const struct tracer *tracer = request->call->tracer;
    enum path_data data = request->kind->data;
    if (data == NO_DATA || data == ACCESS_MODE)
        return 0;
    uint64_t *given = argument(request, request->kind->data_at), address = *given;
    if (data == OWNER)
        return take_id(&given[0], tracer->seeming.user, tracer->real.user) &&
                       take_id(&given[1], tracer->seeming.group, tracer->real.group)
                   ? 0
                   : -EINVAL;
    *given = address ? ADDRESS(buffer) : 0;
    if (data == LINK_TARGET)
        return call_read_path(request->call, address, buffer->text);
    return request->kind->effect == LOOKS || !address ||
                   call_read(request->call, address, buffer, data_sizes[data])
               ? 0
               : -EFAULT;
}

static int give_data(const struct path_request *request, union path_buffer *buffer)
{
    const struct system_call *call = request->call;
    enum path_data data = request->kind->data;
    if (data == STATUS)
        give_owner(call->tracer, &buffer->status.st_uid, &buffer->status.st_gid);
    else if (data == STATUS_X)
        give_owner(call->tracer, &buffer->status_x.stx_uid, &buffer->status_x.stx_gid);
    else if (data == DISK_STATUS)
        buffer->disk.f_flags |= lookup_is_read_only(call, &request->first) ? ST_RDONLY : 0;
    else
        return 0;
    uint64_t address = call_original(call, request->kind->data_at - 1);
    return call_write(call, address, buffer, data_sizes[data]) ? 0 : -EFAULT;
}

static long carry_out(struct path_request *request)
{
    const struct path_call *kind = request->kind;
    const struct system_call *call = request->call;
    const uint64_t *arguments = call->arguments;
    const struct lookup *first = &request->first;
    union path_buffer buffer;
    AUTO_CLOSE int first_held = -1, second_held = -1;
    long result = kind->effect == LOOKS ? 0 : lookup_hold(call, &request->first, &first_held);
    if (result == 0 && kind->second.name)
        result = lookup_hold(call, &request->second, &second_held);
    if (result < 0)
        return result;
    *argument(request, kind->first.name ?: kind->first.directory) = ADDRESS(first->file);
    if (kind->second.name)
        *argument(request, kind->second.name) = ADDRESS(request->second.file);
    if (request->by_descriptor && kind->flags) {
        /* The file now has a name, which is to be followed unless the file is itself a link. */
        uint64_t flags =
            request->flags & ~(AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW | AT_SYMLINK_FOLLOW);
        if (kind->effect == LINKS)
            flags |= S_ISLNK(first->type) ? 0 : AT_SYMLINK_FOLLOW;
        else
            flags |= S_ISLNK(first->type) ? AT_SYMLINK_NOFOLLOW : 0;
        *argument(request, kind->flags) = flags;
    } else if (request->by_descriptor && S_ISLNK(first->type)) {
        return -EBADF;
    }
    result = take_data(request, &buffer);
    if (result == 0)
        result = call_directly(kind->twin ?: kind->number, arguments[0], arguments[1], arguments[2],
                               arguments[3], arguments[4]);
    if (result == -ENOENT && request->by_descriptor && kind->effect == LOOKS)
        return -EBADF;
    return result < 0 ? result : give_data(request, &buffer);
}

/* Only a plain file or a directory is sure to open at once, and to be the same for any process. */
static void open_here(struct system_call *call, const struct lookup *lookup, uint64_t flags)
{
    if (!lookup->mount || lookup->mount->opening ||
        !(S_ISREG(lookup->type) || S_ISDIR(lookup->type)))
        return;
    call_answer(call, call_directly(SYS_open, ADDRESS(lookup->file), flags, 0, 0, 0));
    call->gives_descriptor = call->result >= 0;
}

static void handle(struct system_call *call)
{
    const struct path_call *kind = call->context;
    bool confining = call->tracer->confining;
    /* Left without an initialiser, which would clear six paths' worth of bytes for each call. */
    struct path_request request;
    request.call = call;
    request.kind = kind;
    request.flags = kind->flags             ? (uint32_t)*argument(&request, kind->flags)
                    : kind->effect == OPENS ? O_CREAT | O_WRONLY | O_TRUNC
                                            : 0;
    request.first.mount = NULL;
    request.first.moved = request.second.moved = false;

    int result = find_first(&request);
    if (result == 0 && kind->second.name)
        result = find_second(&request);
    if (result == 0)
        result = check(&request);
    struct lookup *first = &request.first;
    if (result == -EROFS && kind->effect == OPENS && first->type && first->mount->discards &&
        first->mount->discards(first->path)) {
        strcpy(first->file, "/dev/null");
        first->moved = true;
        result = 0;
    }
    if (result == 0 && kind->effect == OPENS && call->quick) {
        open_here(call, first, request.flags);
        return;
    }
    if (result == 0 && kind->effect == OPENS && first->mount && first->mount->opening)
        first->mount->opening(call, first);

    if (!confining && !first->moved && !request.second.moved && result != -EROFS)
        return;
    if (result < 0)
        call_answer(call, result);
    else if (kind->effect == READS_LINK)
        call_answer(call, read_link(&request));
    else if (confining && kind->data != OWN_BUSINESS)
        call_answer(call, carry_out(&request));
    else if (!request.by_descriptor && redirect(&request, kind->first.name, first))
        redirect(&request, kind->second.name, &request.second);
}

static void handle_getcwd(struct system_call *call)
{
    char file[PATH_MAX], path[PATH_MAX];
    long result = call_read_link(call_descriptor_link(call, AT_FDCWD).text, file);
    if (result >= 0 &&
        (text_ends_with(file, " (deleted)") || !mounts_name(&call->tracer->mounts, file, path)))
        result = -ENOENT;
    if (!call->tracer->confining && (result < 0 || text_equal(file, path)))
        return;
    if (result >= 0) {
        size_t size = strlen(path) + 1;
        result = size > call->arguments[1]                          ? -ERANGE
                 : call_write(call, call->arguments[0], path, size) ? (long)size
                                                                    : -EFAULT;
    }
    call_answer(call, result);
}

/* The tracer could not follow a program that did these things. Where ENOSYS is the answer, programs
 * fall back on older calls. */
static const struct call_rule other_rules[] = {
    {SYS_getcwd, .handler = handle_getcwd},
    {SYS_execve, .handler = exec_handle},
    {SYS_execveat, .handler = exec_handle},
    {__NR_openat2, .answer = ENOSYS},
    {__NR_io_uring_setup, .answer = ENOSYS},
    {__NR_clone3, .answer = ENOSYS},
    {SYS_clone, .tests = {ARGUMENT_HAS(0, CLONE_NEWNS | CLONE_NEWUSER | CLONE_UNTRACED)},
     .answer = EPERM},
    {SYS_unshare, .tests = {ARGUMENT_HAS(0, CLONE_NEWNS | CLONE_NEWUSER)}, .answer = EPERM},
    {SYS_setns, .answer = EPERM},
    {SYS_chroot, .answer = EPERM},
    {SYS_pivot_root, .answer = EPERM},
    {SYS_prctl, .tests = {ARGUMENT_IS(0, PR_SET_DUMPABLE)}, .answer = 0},
};

/* Since Linux 6.6: fchmodat2, the four *xattrat, open_tree_attr, file_getattr and file_setattr. */
static const int new_path_calls[] = {452, 463, 464, 465, 466, 467, 468, 469};

static void add_kind(struct tracer *tracer, const struct path_call *kind)
{
    struct call_rule rule = {.number = kind->number, .handler = handle, .context = (void *)kind};
    if (tracer->confining && kind->number == SYS_openat) {
        struct call_rule reading = rule;
        reading.tests[0] = (struct call_test){
            .argument = 2, .mask = O_ACCMODE | O_CREAT | O_TRUNC | O_PATH | QUICK_DIVERTED};
        reading.quick = true;
        VECTOR_PUSH(&tracer->rules, reading);
    }
    rule.quick = tracer->confining && (kind->effect == LOOKS || kind->effect == READS_LINK) &&
                 kind->data != OWN_BUSINESS;
    VECTOR_PUSH(&tracer->rules, rule);
}

void path_calls_add(struct tracer *tracer)
{
    for (size_t i = 0; i < ARRAY_LENGTH(path_calls); i++)
        if (tracer->confining || path_calls[i].number != SYS_fstat)
            add_kind(tracer, &path_calls[i]);
    call_rules_add(&tracer->rules, other_rules, ARRAY_LENGTH(other_rules), NULL);
    for (size_t i = 0; i < ARRAY_LENGTH(new_path_calls); i++)
        VECTOR_PUSH(&tracer->rules, (struct call_rule){new_path_calls[i], .answer = ENOSYS});
}
