#include "store/util/link_walk.h"

#include <errno.h>
#include <limits.h>

#include "store/util/file.h"
#include "store/util/text.h"

static bool at_root(const struct link_walk *walk)
{
    return walk->path.length == 1;
}

char *link_walk_physical(const struct link_walk *walk)
{
    if (!walk->root || text_equal(walk->root, "/"))
        return text_copy(walk->path.data);
    return text_format("%s%s", walk->root, at_root(walk) ? "" : walk->path.data);
}

bool link_walk_examine_file(struct link_walk *walk, const char *file, struct error *error)
{
    struct stat status;
    if (lstat(file, &status) != 0)
        return errno == ENOENT || errno == ENOTDIR ||
               error_system(error, "cannot examine '%s'", file);
    walk->last.type = status.st_mode & S_IFMT;
    return !S_ISLNK(status.st_mode) || file_read_link(AT_FDCWD, file, &walk->last.target, error);
}

static bool refuse(const struct link_walk *walk, int code, struct error *error)
{
    if (code == ELOOP)
        error_set(error, "too many levels of symbolic links at '%s'", walk->path.data);
    else if (code == ENAMETOOLONG)
        error_set(error, "path '%.60s...' is longer than %d bytes", walk->path.data, PATH_MAX - 1);
    else if (code == EXDEV)
        error_set(error, "'%s' leads out of '%s'", walk->path.data, walk->root ?: "/");
    else
        error_set(error, "'%s' %s", walk->path.data,
                  code == ENOENT ? "does not exist" : "is not a directory");
    error->system_code = code;
    return false;
}

static void set_last(struct link_walk *walk, mode_t type)
{
    free(walk->last.target);
    walk->last = (struct link_step){.type = type};
}

static void step_up(struct link_walk *walk)
{
    size_t slash = (size_t)(strrchr(walk->path.data, '/') - walk->path.data);
    buffer_truncate(&walk->path, slash ?: 1);
    set_last(walk, S_IFDIR);
}

static bool step_down(struct link_walk *walk, struct slice component, struct error *error)
{
    if (!at_root(walk))
        buffer_append_char(&walk->path, '/');
    buffer_append_slice(&walk->path, component);
    set_last(walk, 0);
    if (walk->path.length >= PATH_MAX)
        return refuse(walk, ENAMETOOLONG, error);
    if (walk->examine)
        return walk->examine(walk, error);
    AUTO_FREE char *file = link_walk_physical(walk);
    return link_walk_examine_file(walk, file, error);
}

/* Takes over `name`, and makes it what is left to walk. */
static void restart(struct link_walk *walk, char *name)
{
    free(walk->name);
    walk->rest = walk->name = name;
    if (name[0] == '/')
        buffer_truncate(&walk->path, 1);
}

static bool follow(struct link_walk *walk, struct error *error)
{
    if (walk->beneath && walk->last.target[0] == '/')
        return refuse(walk, EXDEV, error);
    char *name = text_format("%s%s", walk->last.target, walk->rest);
    step_up(walk);
    restart(walk, name);
    return true;
}

/* Whether the walk may go on from what it has just found, which is no link. */
static bool check_passable(const struct link_walk *walk, struct error *error)
{
    if (!walk->last.type)
        return walk->past_missing || !walk->rest[strspn(walk->rest, "/")] ||
               refuse(walk, ENOENT, error);
    return S_ISDIR(walk->last.type) || walk->past_files || !walk->rest[0] ||
           refuse(walk, ENOTDIR, error);
}

bool link_walk(struct link_walk *walk, const char *name, struct error *error)
{
    char *copy = text_copy(name); /* it may point into the last result */
    buffer_truncate(&walk->path, 0);
    buffer_append_text(&walk->path, walk->from ?: "/");
    set_last(walk, S_IFDIR);
    restart(walk, copy);
    for (unsigned links = 0; *(walk->rest += strspn(walk->rest, "/"));) {
        struct slice component = {walk->rest, strcspn(walk->rest, "/")};
        walk->rest += component.length;
        if (slice_is(component, "."))
            continue;
        if (slice_is(component, "..")) {
            if (walk->beneath && at_root(walk))
                return refuse(walk, EXDEV, error);
            step_up(walk);
            continue;
        }
        if (!step_down(walk, component, error))
            return false;
        bool is_link = S_ISLNK(walk->last.type);
        if (walk->last.stop || (is_link && walk->keep_last && !walk->rest[0]))
            break;
        if (is_link && ++links > LINK_WALK_LIMIT)
            return refuse(walk, ELOOP, error);
        if (!(is_link ? follow(walk, error) : check_passable(walk, error)))
            return false;
    }
    return true;
}

void link_walk_free(struct link_walk *walk)
{
    buffer_free(&walk->path);
    free(TAKE(walk->last.target));
    free(TAKE(walk->name));
}
