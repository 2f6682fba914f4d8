#include "src/shell/project_roots.h"

#include <errno.h>
#include <unistd.h>

#include "store/fetch/url.h"
#include "store/format/tree.h"
#include "store/local/gc/roots.h"
#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"

#define PROJECT_ROOTS "gcroots/projects"

static char *root_link(struct store *store, const char *file, const char *attribute)
{
    AUTO_BUFFER link = {0};
    buffer_format(&link, "%s/" PROJECT_ROOTS "%s/#", store_state_directory(store), file);
    url_append_encoded(&link, slice_of(attribute), "");
    return buffer_take(&link);
}

bool project_root_holds(struct store *store, const char *file, const char *attribute,
                        const char *path)
{
    AUTO_FREE char *link = root_link(store, file, attribute);
    AUTO_FREE char *wanted = store_physical_path(store, path);
    AUTO_FREE char *present = NULL;
    AUTO_ERROR absent = {0};
    return file_read_link(AT_FDCWD, link, &present, &absent) && text_equal(present, wanted);
}

bool project_root_set(struct store *store, const char *file, const char *attribute,
                      const char *path, struct error *error)
{
    AUTO_FREE char *link = root_link(store, file, attribute);
    return project_root_holds(store, file, attribute, path) ||
           store_add_root(store, link, path, error);
}

static bool prune(struct tree_visitor *visitor __attribute__((unused)), struct tree_entry *entry,
                  struct error *error)
{
    AUTO_FREE char *mirrored = path_join("/", entry->path);
    if (entry->type != TREE_DIRECTORY || access(mirrored, F_OK) == 0 || errno != ENOENT)
        return true;
    entry->skip = true;
    return tree_remove(entry->at, entry->name, error);
}

bool project_roots_prune(struct store *store, struct error *error)
{
    AUTO_FREE char *roots = path_join(store_state_directory(store), PROJECT_ROOTS);
    return !file_exists(AT_FDCWD, roots) ||
           tree_walk(AT_FDCWD, roots, &(struct tree_visitor){.enter = prune}, error);
}
