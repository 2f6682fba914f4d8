#include "src/export/contents.h"

#include "store/gpu/driver.h"
#include "store/util/file.h"
#include "store/util/mapping.h"
#include "store/util/path.h"
#include "store/util/text.h"

struct contents_walk {
    struct tree_visitor visitor;
    const char *path;
    const char *root;
    struct contents_visitor *inner;
};

static char *below(const char *root, const char *name)
{
    return text_format("%s%s%s", root, root[0] && name[0] ? "/" : "", name);
}

static bool visit(struct tree_visitor *visitor, struct tree_entry *entry, struct error *error)
{
    const struct contents_walk *walk = CONTAINER_OF(visitor, struct contents_walk, visitor);
    /* Its files only keep other paths in the closure. */
    entry->skip = text_equal(entry->path, "kiln-support");
    if (entry->skip)
        return true;
    AUTO_FREE char *file = below(walk->path, entry->path);
    AUTO_FREE char *name = below(walk->root, entry->path);
    const char *base_name = entry->path[0] ? entry->name : store_path_name(walk->path);
    /* A stub, which is only for linking against, is part of the toolkit. */
    if (entry->type == TREE_FILE && driver_owns_library(base_name) && !strstr(file, "/stubs/")) {
        error_set(error, "'%s' is a library of the GPU driver, which must be the host's", file);
        return error_hint(error, "link against the stub, and do not install the library");
    }
    AUTO_MAPPING contents = {0};
    AUTO_FREE char *target = NULL;
    if ((entry->type == TREE_FILE && !mapping_open(entry->at, entry->name, &contents, error)) ||
        (entry->type == TREE_LINK && !file_read_link(entry->at, entry->name, &target, error)))
        return false;
    if (entry->type == TREE_SPECIAL)
        return error_set(error, "'%s' is a special file, so the store is damaged", file);
    mode_t mode = entry->type == TREE_FILE && (entry->status.st_mode & S_IXUSR) ? 0755 : 0;
    return walk->inner->visit(
        walk->inner, file, (struct packed_entry){name, entry->type, mode, contents, target}, error);
}

bool contents_walk(const struct export_job *job, const struct component *component,
                   const char *root, struct contents_visitor *visitor, struct error *error)
{
    struct contents_walk walk = {{.enter = visit}, component->info->path, root, visitor};
    AUTO_FREE char *place = store_physical_path(job->store, walk.path);
    return tree_walk(AT_FDCWD, place, &walk.visitor, error);
}

static bool accept(struct contents_visitor *visitor, const char *file, struct packed_entry entry,
                   struct error *error)
{
    (void)visitor, (void)file, (void)entry, (void)error;
    return true;
}

bool contents_check(const struct export_job *job, struct error *error)
{
    VECTOR_EACH (component, &job->inventory.components)
        if (!contents_walk(job, component, "", &(struct contents_visitor){accept}, error))
            return false;
    return true;
}
