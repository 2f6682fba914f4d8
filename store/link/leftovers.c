#include "store/link/leftovers.h"

#include <ctype.h>
#include <errno.h>
#include <unistd.h>

#include "store/link/cursor.h"
#include "store/unpack/prefix.h"
#include "store/unpack/python/install.h"
#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"

enum { RECORD_LIMIT = 256 << 20 };

struct sweep {
    const struct layout *layout;
    struct cursor cursor;
    struct map modules; /* the set of .py files that go or change */
    struct map emptied; /* the set of folders that lost something */
};

static void sweep_free(struct sweep *sweep)
{
    cursor_close(&sweep->cursor);
    map_free(&sweep->modules);
    map_free(&sweep->emptied);
}

static bool remove_file(struct sweep *sweep, const char *name, struct error *error)
{
    AUTO_ERROR absent = {0};
    int at;
    const char *base_name;
    if (text_ends_with(name, ".py"))
        map_add(&sweep->modules, name);
    if (!cursor_seek(&sweep->cursor, name, &at, &base_name, &absent)) {
        /* A run that was killed may have removed its folder, and not yet those above. */
        AUTO_FREE char *above = text_copy(name);
        for (char *slash; (slash = strrchr(above, '/'));) {
            *slash = '\0';
            if (cursor_seek(&sweep->cursor, above, &at, &base_name, &absent)) {
                map_add(&sweep->emptied, above);
                break;
            }
        }
        return true;
    }
    if (base_name != name)
        map_insert(&sweep->emptied, (struct slice){name, (size_t)(base_name - 1 - name)});
    if (unlinkat(at, base_name, 0) == 0 || errno == ENOENT)
        return true;
    if (errno != EISDIR)
        return error_system(error, "cannot remove '%s'", name);
    map_add(&sweep->emptied, name);
    return true;
}

/* Leaves `names` empty if there is no such folder. */
static void list(struct sweep *sweep, const char *folder, struct strings *names)
{
    AUTO_FREE char *inside = path_join(folder, ".");
    AUTO_ERROR absent = {0};
    int at;
    const char *dot;
    if (cursor_seek(&sweep->cursor, inside, &at, &dot, &absent))
        directory_list(at, dot, names, &absent);
}

/* `metadata` is a .dist-info folder. */
static bool uninstall(struct sweep *sweep, const char *metadata, struct error *error)
{
    AUTO_FREE char *site_packages = path_parent(metadata);
    AUTO_FREE char *file = path_join(metadata, "RECORD");
    AUTO_BUFFER record = {0};
    AUTO_ERROR unreadable = {0};
    file_read(sweep->cursor.root, file, RECORD_LIMIT, &record, &unreadable);
    struct slice rest = buffer_slice(&record), line, listed, details;
    while (slice_next_line(&rest, &line)) {
        AUTO_FREE char *name = slice_cut(line, ',', &listed, &details)
                                   ? prefix_name_from(site_packages, listed)
                                   : NULL;
        if (name && *name && !layout_find(sweep->layout, name) && !remove_file(sweep, name, error))
            return false;
    }
    return true;
}

static int normal_letter(char letter)
{
    return letter == '.' ? '_' : tolower((unsigned char)letter);
}

/* Both are "NAME-VERSION.dist-info". zope.interface is also spelled zope_interface. */
static bool is_other_version(const char *name, const char *other)
{
    if (!text_ends_with(other, ".dist-info") || text_equal(name, other))
        return false;
    for (; *name && normal_letter(*name) == normal_letter(*other); name++, other++)
        if (*name == '-')
            return true;
    return false;
}

static bool uninstall_others(struct sweep *sweep, const char *metadata_file, struct error *error)
{
    AUTO_FREE char *own = path_parent(metadata_file);
    AUTO_FREE char *site_packages = path_parent(own);
    AUTO_STRINGS names = {0};
    list(sweep, site_packages, &names);
    VECTOR_EACH (name, &names) {
        if (!is_other_version(path_base_name(own), *name))
            continue;
        AUTO_FREE char *other = path_join(site_packages, *name);
        if (!map_has(&sweep->layout->folders, other) && !uninstall(sweep, other, error))
            return false;
    }
    return true;
}

static bool remove_bytecode(struct sweep *sweep, struct error *error)
{
    AUTO_MAP caches = {0};
    VECTOR_EACH (module, &sweep->modules) {
        AUTO_FREE char *folder = path_parent(module->key);
        AUTO_FREE char *cache = path_join(folder, "__pycache__");
        if (!text_equal(folder, "."))
            map_add(&caches, cache);
    }
    VECTOR_EACH (cache, &caches) {
        AUTO_STRINGS names = {0};
        list(sweep, cache->key, &names);
        VECTOR_EACH (base_name, &names) {
            AUTO_FREE char *name = path_join(cache->key, *base_name);
            AUTO_FREE char *source = python_source_of(name);
            if (source && map_has(&sweep->modules, source) && !layout_find(sweep->layout, name) &&
                !remove_file(sweep, name, error))
                return false;
        }
    }
    return true;
}

/* An empty folder in site-packages would still import. */
static bool remove_empty_folders(struct sweep *sweep, struct error *error)
{
    VECTOR_EACH (emptied, &sweep->emptied) {
        AUTO_FREE char *name = text_copy(emptied->key);
        while (*name && !map_has(&sweep->layout->folders, name)) {
            bool removed = unlinkat(sweep->cursor.root, name, AT_REMOVEDIR) == 0 || errno == ENOENT;
            if (!removed && (errno == EIO || errno == ENOSPC || errno == EDQUOT))
                return error_system(error, "cannot remove '%s'", name);
            *(removed ? strrchr(name, '/') ?: name : name) = '\0';
        }
    }
    return true;
}

bool leftovers_remove(const struct layout *layout, int folder, const char *const *names,
                      size_t count, const struct link_entries *additions, struct error *error)
{
    CLEANUP(sweep_free) struct sweep sweep = {layout, .cursor.root = folder};
    for (size_t i = 0; i < count; i++)
        if (!remove_file(&sweep, names[i], error))
            return false;
    VECTOR_EACH (entry, additions) {
        const char *name = (*entry)->name;
        if (text_ends_with(name, ".py"))
            map_add(&sweep.modules, name);
        if (text_ends_with(name, ".dist-info/METADATA") && !uninstall_others(&sweep, name, error))
            return false;
    }
    if (!remove_bytecode(&sweep, error))
        return false;
    return remove_empty_folders(&sweep, error);
}
