#include "store/link/cursor.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/util/file.h"

static int deepest(const struct cursor *cursor)
{
    return cursor->open.count ? cursor->open.items[cursor->open.count - 1] : cursor->root;
}

static void ascend(struct cursor *cursor)
{
    close(cursor->open.items[--cursor->open.count]);
    const char *slash = memrchr(cursor->path.data, '/', cursor->path.length - 1);
    buffer_truncate(&cursor->path, slash ? (size_t)(slash + 1 - cursor->path.data) : 0);
}

static bool descend(struct cursor *cursor, struct slice component, struct error *error)
{
    const int flags = O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
    size_t start = cursor->path.length;
    buffer_append_slice(&cursor->path, component);
    const char *name = cursor->path.data + start;
    int folder = openat(deepest(cursor), name, flags);
    if (folder < 0 && errno == ENOENT && cursor->creates &&
        (mkdirat(deepest(cursor), name, 0777) == 0 || errno == EEXIST))
        folder = openat(deepest(cursor), name, flags);
    if (folder < 0) {
        error_system(error, "cannot %s the folder '%s'", cursor->creates ? "make" : "open",
                     cursor->path.data);
        buffer_truncate(&cursor->path, start);
        return false;
    }
    buffer_append_char(&cursor->path, '/');
    VECTOR_PUSH(&cursor->open, folder);
    return true;
}

bool cursor_seek(struct cursor *cursor, const char *name, int *at, const char **base_name,
                 struct error *error)
{
    while (cursor->path.length && strncmp(name, cursor->path.data, cursor->path.length) != 0)
        ascend(cursor);
    name += cursor->path.length;
    for (const char *slash; (slash = strchr(name, '/')); name = slash + 1)
        if (!descend(cursor, (struct slice){name, (size_t)(slash - name)}, error))
            return false;
    *at = deepest(cursor);
    *base_name = name;
    return true;
}

void cursor_close(struct cursor *cursor)
{
    while (cursor->open.count)
        ascend(cursor);
    free(TAKE(cursor->open).items);
    buffer_free(&cursor->path);
}
