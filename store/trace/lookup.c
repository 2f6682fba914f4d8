#include "store/trace/lookup.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <sys/syscall.h>

#include "store/trace/loader.h"
#include "store/trace/tracer.h"
#include "store/util/file.h"
#include "store/util/link_walk.h"
#include "store/util/path.h"
#include "store/util/text.h"

#define PROC "/proc/"
#define DELETED " (deleted)"

struct lookup_search {
    struct link_walk walk;
    struct system_call *call;
    struct lookup *lookup;
    bool nameless; /* the walk ended at a link of /proc that only the kernel can follow */
};

/* `examiner` is SYS_stat or SYS_lstat. All is 0 if nothing is there. */
static struct stat status_of(long examiner, const char *file)
{
    struct stat status = {0};
    call_directly(examiner, ADDRESS(file), ADDRESS(&status), 0, 0, 0);
    return status;
}

static mode_t type_of(long examiner, const char *file)
{
    return status_of(examiner, file).st_mode & S_IFMT;
}

static void replace_target(struct link_step *step, char *target)
{
    free(step->target);
    step->target = target;
}

/* The links below /proc/PID give the host's name of an open file, or a description such as
 * "pipe:[7]". They lead to the file even if that name does not. */
static void translate_process_link(struct lookup_search *search)
{
    struct link_walk *walk = &search->walk;
    struct tracer *tracer = search->call->tracer;
    const char *link = walk->path.data, *name = path_base_name(link);
    pid_t process = (pid_t)strtol(link + strlen(PROC), NULL, 10);
    char path[PATH_MAX];
    bool named = true;
    if (text_equal(name, "root") && tracer->confining)
        strcpy(path, "/");
    else if (text_equal(name, "exe") && loader_find_program(search->call, process, path))
        search->lookup->moved = true;
    else
        named = mounts_name(&tracer->mounts, walk->last.target, path);

    bool last = !walk->rest[0];
    if (named) {
        search->lookup->moved |= last && walk->keep_last && !text_equal(path, walk->last.target);
        replace_target(&walk->last, text_copy(path));
    }
    bool deleted = text_ends_with(walk->last.target, DELETED);
    if ((last && walk->keep_last) || (named && !deleted))
        return;
    /* A file that has a name on the host, but none here, stays out of reach. */
    bool foreign = walk->last.target[0] == '/' && !deleted;
    search->nameless = last && !foreign;
    walk->last.type = search->nameless ? type_of(SYS_stat, link) : 0;
}

static bool examine(struct link_walk *walk, struct error *error)
{
    struct lookup_search *search = CONTAINER_OF(walk, struct lookup_search, walk);
    struct system_call *call = search->call;
    struct lookup *lookup = search->lookup;
    const char *path = walk->path.data;
    const struct mount *mount = mounts_find(&call->tracer->mounts, path, lookup->mount);
    lookup->moved |= mount != lookup->mount || text_equal(path, mount->path);
    lookup->mount = mount;
    error->system_code = -mounts_examine(&call->tracer->mounts, mount, path, &walk->last);
    if (!S_ISLNK(walk->last.type))
        return !error->system_code;

    lookup->moved |= call->tracer->confining;
    if (text_equal(path, PROC "self"))
        replace_target(&walk->last, text_format("%d", call_process(call)));
    else if (text_equal(path, PROC "thread-self"))
        replace_target(&walk->last, text_format("%d/task/%d", call_process(call), call->thread));
    else if (text_starts_with(path, PROC) && isdigit(path[strlen(PROC)]))
        translate_process_link(search);
    return true;
}

static int find_descriptor(struct system_call *call, int descriptor, struct lookup *lookup)
{
    struct descriptor_link link = call_descriptor_link(call, descriptor);
    long length = call_read_link(link.text, lookup->file);
    if (length < 0)
        return length == -ENOENT ? -EBADF : (int)length;
    lookup->mount = mounts_name(&call->tracer->mounts, lookup->file, lookup->path);
    if (lookup->mount) {
        /* It may be the directory that a mount covers. */
        const struct mount *top = mounts_find(&call->tracer->mounts, lookup->path, lookup->mount);
        lookup->moved |= top != lookup->mount;
        lookup->mount = top;
    }
    return 0;
}

static int find_open_file(struct system_call *call, int descriptor, struct lookup *lookup)
{
    struct descriptor_link link = call_descriptor_link(call, descriptor);
    int result = find_descriptor(call, descriptor, lookup);
    if (result < 0 && result != -ENAMETOOLONG)
        return result;
    bool deleted = text_ends_with(lookup->file, DELETED);
    if (!lookup->mount && lookup->file[0] == '/' && !deleted)
        return -ENOENT;
    /* The descriptor may be another by now, so a file that has a name is judged by that. */
    bool named = lookup->mount && !deleted;
    if (!named)
        strcpy(lookup->file, link.text);
    lookup->type = type_of(named ? SYS_lstat : SYS_stat, lookup->file);
    if (named && S_ISLNK(lookup->type))
        call_read_link(lookup->file, lookup->target);
    return 0;
}

/* The kernel gives no name to a directory whose name would be too long. Tests of getcwd make them,
 * and go through them one step at a time. */
static int find_in_deep_directory(struct system_call *call, int directory, const char *name,
                                  enum lookup_ending ending, struct lookup *lookup)
{
    if (strchr(name, '/') || strlen(name) > NAME_MAX)
        return -ENAMETOOLONG;
    snprintf(lookup->file, PATH_MAX, "%s/%s", call_descriptor_link(call, directory).text, name);
    lookup->type = type_of(SYS_lstat, lookup->file);
    lookup->in_deep_directory = true;
    lookup->path[0] = '\0';
    lookup->mount = NULL;
    lookup->moved = false;
    if (S_ISLNK(lookup->type))
        call_read_link(lookup->file, lookup->target);
    return S_ISLNK(lookup->type) && ending == LOOKUP_FOLLOW ? -ENAMETOOLONG : 0;
}

static int walk_to(struct lookup_search *search, const char *name)
{
    struct link_walk *walk = &search->walk;
    struct lookup *lookup = search->lookup;
    AUTO_ERROR error = {0};
    if (!link_walk(walk, name, &error))
        return -error.system_code;
    const struct mount *mount =
        mounts_find(&search->call->tracer->mounts, walk->path.data, lookup->mount);
    lookup->moved |= mount != lookup->mount;
    lookup->mount = search->nameless ? NULL : mount;
    lookup->type = walk->last.type;
    strcpy(lookup->path, search->nameless ? "" : walk->path.data);
    if (S_ISLNK(lookup->type))
        snprintf(lookup->target, PATH_MAX, "%s", walk->last.target);
    /* What is hidden cannot be made either. */
    if (!lookup->type && mount->hides)
        return -ENOENT;
    return mount_locate(mount, walk->path.data, lookup->file) ? 0 : -ENAMETOOLONG;
}

/* The kernel judges "new/" and "old/." itself, as long as it gets to see them. */
static void keep_ending(const char *name, enum lookup_ending ending, struct lookup *lookup)
{
    const char *last = path_base_name(name);
    bool dots = text_equal(last, ".") || text_equal(last, "..");
    size_t length = strlen(lookup->file);
    if (!*last && (ending == LOOKUP_ENTRY || !lookup->type))
        snprintf(lookup->file + length, PATH_MAX - length, "/");
    else if (dots && ending == LOOKUP_ENTRY)
        snprintf(lookup->file + length, PATH_MAX - length, "/.");
}

/* A walk trusts that it starts in a directory, by a name that is free of links. But a descriptor
 * can be of a link, and anything may have taken the name of a deleted directory. */
static int find_start(struct system_call *call, int directory, struct lookup *lookup)
{
    int result = find_descriptor(call, directory, lookup);
    if (result < 0 || !lookup->mount)
        return result ?: lookup->file[0] == '/' ? -ENOENT : -ENOTDIR;
    if (directory == AT_FDCWD || text_ends_with(lookup->path, DELETED))
        return 0;
    struct link_step start = {0};
    result = mounts_examine(&call->tracer->mounts, lookup->mount, lookup->path, &start);
    free(start.target);
    return result ?: S_ISDIR(start.type) ? 0 : -ENOTDIR;
}

/* For the caller to free. From a directory that may be deleted, the walk starts at the root. */
static char *name_to_walk(const char *start, const char *name, enum lookup_ending ending)
{
    struct slice rest = slice_of(name);
    while (ending == LOOKUP_ENTRY && rest.length > 1 && slice_skip_suffix(&rest, "/"))
        continue;
    if (!text_ends_with(start, DELETED))
        return slice_copy(rest);
    AUTO_FREE char *parent = path_parent(start);
    bool upwards = path_is_within(name, "..") && slice_skip_prefix(&rest, ".");
    return text_format("%s/%.*s", upwards ? parent : start, SLICE_PRINT(rest));
}

int lookup_find(struct system_call *call, int directory, const char *name,
                enum lookup_ending ending, struct lookup *lookup)
{
    struct tracer *tracer = call->tracer;
    lookup->path[0] = lookup->target[0] = '\0';
    lookup->mount = NULL;
    lookup->type = 0;
    lookup->in_deep_directory = false;
    lookup->moved = tracer->confining && (name[0] == '/' || strstr(name, ".."));
    if (!name[0])
        return find_open_file(call, directory, lookup);

    int result = 0;
    if (name[0] == '/')
        lookup->mount = tracer->mounts.by_path.items[0].value;
    else
        result = find_start(call, directory, lookup);
    if (result == 0) {
        AUTO_FREE char *sought = name_to_walk(lookup->path, name, ending);
        struct lookup_search search = {.walk = {.from = name[0] == '/' ? NULL : lookup->path,
                                                .keep_last = ending != LOOKUP_FOLLOW,
                                                .examine = examine},
                                       .call = call,
                                       .lookup = lookup};
        result = walk_to(&search, sought);
        link_walk_free(&search.walk);
    }
    if (result == 0)
        keep_ending(name, ending, lookup);
    return result == -ENAMETOOLONG && !(lookup->moved && lookup->mount)
               ? find_in_deep_directory(call, directory, name, ending, lookup)
               : result;
}

/* Whether what the tracer's own descriptor refers to may be changed. A directory that is too deep
 * to have a name is judged by the nearest one above it that has. */
static int check_changeable(const struct tracer *tracer, int descriptor)
{
    char link[PATH_MAX], file[PATH_MAX], path[PATH_MAX];
    AUTO_CLOSE int above = -1;
    for (;; descriptor = above) {
        snprintf(link, sizeof link, PROC "self/fd/%d", descriptor);
        if (call_read_link(link, file) >= 0)
            break;
        int parent = openat(descriptor, "..", O_PATH | O_CLOEXEC);
        file_close(&above);
        if ((above = parent) < 0)
            return -ENAMETOOLONG;
    }
    const struct mount *mount = mounts_name(&tracer->mounts, file, path);
    if (mount)
        return mount->read_only ? -EROFS : 0;
    return file[0] != '/' || status_of(SYS_stat, link).st_nlink == 0 ? 0 : -ENOENT;
}

int lookup_hold(const struct system_call *call, struct lookup *lookup, int *held)
{
    if (!text_starts_with(lookup->file, PROC) || !isdigit(lookup->file[strlen(PROC)]))
        return 0;
    char *end = lookup->in_deep_directory ? strrchr(lookup->file, '/') : strchr(lookup->file, '\0');
    AUTO_FREE char *entry = text_copy(end);
    *end = '\0';
    if ((*held = open(lookup->file, O_PATH | O_CLOEXEC)) < 0)
        return -errno;
    snprintf(lookup->file, PATH_MAX, PROC "self/fd/%d%s", *held, entry);
    if (type_of(entry[0] ? SYS_lstat : SYS_stat, lookup->file) != lookup->type)
        return -ESTALE;
    return check_changeable(call->tracer, *held);
}

/* A descriptor does not say by which name it was opened. kiln, when it runs in a view, opens the
 * store by its real name in order to write to it. */
bool lookup_is_read_only(const struct system_call *call, const struct lookup *lookup)
{
    if (!lookup->mount || !lookup->mount->read_only)
        return false;
    if (call->tracer->confining || lookup->moved)
        return true;
    AUTO_FREE char *file = text_format("/proc/%d/comm", call->thread);
    AUTO_BUFFER name = {0};
    AUTO_ERROR ignored = {0};
    file_read(AT_FDCWD, file, 64, &name, &ignored);
    return !text_equal(buffer_text(&name), "kiln\n");
}

bool lookup_is_mount_point(const struct lookup *lookup)
{
    return lookup->mount && text_equal(lookup->path, lookup->mount->path);
}
