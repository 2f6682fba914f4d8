/* Roots that are links. One outside the store's own directory of roots is recorded in "auto" there,
 * as a link to the link. */
#include "store/local/gc/roots.h"

#include <errno.h>
#include <unistd.h>

#include "store/format/tree.h"
#include "store/local/range_lock.h"
#include "store/local/transaction.h"
#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"

#define RECORDS "auto"

/* The name with every link resolved but its last part. */
static bool locate_link(const char *link, char **absolute, struct error *error)
{
    AUTO_FREE char *normal = NULL;
    if (!path_absolute(link, &normal, error))
        return false;
    AUTO_FREE char *parent = path_parent(strstr(link, "..") ? link : normal);
    AUTO_FREE char *real = realpath(parent, NULL);
    if (!real && errno == ENOENT && directory_create(AT_FDCWD, parent, 0777, error))
        real = realpath(parent, NULL);
    if (!real)
        return error_system(error, "cannot create the link '%s'", link);
    AUTO_FREE char *joined = path_join(real, path_base_name(normal));
    *absolute = path_normalise(slice_of(joined));
    return true;
}

static bool link_points_at(const char *link, const char *target)
{
    AUTO_FREE char *present = NULL;
    AUTO_ERROR ignored = {0};
    return file_read_link(AT_FDCWD, link, &present, &ignored) && text_equal(present, target);
}

static bool check_replaceable(const char *link, struct error *error)
{
    struct store_path path;
    if (store_path_in_file_name(link, &path))
        return error_set(error, "cannot create the link '%s' inside a store path", link);
    AUTO_FREE char *target = NULL;
    AUTO_ERROR ignored = {0};
    if (!file_exists(AT_FDCWD, link) || (file_read_link(AT_FDCWD, link, &target, &ignored) &&
                                         store_path_in_file_name(target, &path)))
        return true;
    error_set(error, "'%s' is in the way: it exists, and is not a link into a store", link);
    return error_hint(error, "move it away, or choose another name for the link");
}

/* One that may not be read, or whose file system syncs no folders, does without. */
static bool sync_folder(const struct store *store, const char *folder, struct error *error)
{
    AUTO_CLOSE int directory = store->durable ? open(folder, O_RDONLY | O_CLOEXEC) : -1;
    return directory < 0 || fsync(directory) == 0 || errno == EINVAL ||
           error_system(error, "cannot write '%s'", folder);
}

static bool record_link(struct store *store, const char *link, struct error *error)
{
    AUTO_FREE char *roots = path_join(store->state_directory, STATE_ROOTS);
    AUTO_FREE char *real_roots = realpath(roots, NULL);
    if (real_roots && path_is_within(link, real_roots))
        return true;
    struct hash hash = hash_of(HASH_SHA1, slice_of(link));
    AUTO_FREE char *records = path_join(roots, RECORDS);
    AUTO_FREE char *record = path_join(records, hash_text(&hash, HASH_BASE32).text);
    if (link_points_at(record, link))
        return true;
    return directory_create(AT_FDCWD, records, 0755, error) &&
           file_replace_link(AT_FDCWD, record, link, error) && sync_folder(store, records, error);
}

bool store_add_root(struct store *store, const char *link, const char *path, struct error *error)
{
    AUTO_FREE char *absolute = NULL;
    AUTO_FREE char *target = store_physical_path(store, path);
    if (!store_prepare(store, error) || !locate_link(link, &absolute, error) ||
        !check_replaceable(absolute, error))
        return false;
    /* Meanwhile a collector could take the path, or drop a record whose link is not there yet. */
    AUTO_RANGE_LOCKS gate = -1;
    bool valid = false;
    if (!range_locks_open(store, &gate, error) ||
        !range_lock_wait(store, gate, LOCK_GATE, LOCK_SHARED, error) ||
        !store_is_valid(store, path, &valid, error))
        return false;
    if (!valid)
        return store_fail_invalid(store, path, error);
    AUTO_FREE char *folder = path_parent(absolute);
    /* A link that reached the disk before the path's record would lead to garbage. */
    return transactions_sync(store, error) && record_link(store, absolute, error) &&
           (link_points_at(absolute, target) ||
            file_replace_link(AT_FDCWD, absolute, target, error)) &&
           sync_folder(store, folder, error);
}

struct root_search {
    struct tree_visitor visitor;
    bool prune;
    store_root_visitor *visit;
    void *context;
};

static bool visit_link(struct tree_visitor *visitor, struct tree_entry *entry, struct error *error)
{
    struct root_search *search = CONTAINER_OF(visitor, struct root_search, visitor);
    if (entry->type != TREE_LINK)
        return true;
    AUTO_FREE char *target = NULL;
    if (!file_read_link(entry->at, entry->name, &target, error))
        return error->system_code == ENOENT;
    AUTO_FREE char *parent = path_parent(entry->shown);
    AUTO_FREE char *joined = path_join(parent, target);
    AUTO_FREE char *next = path_normalise(slice_of(joined));
    struct store_path path;
    struct stat status;
    if (store_path_in_file_name(next, &path)) {
        search->visit(search->context, path.text, entry->shown);
    } else if (store_path_behind_links(next, &path)) {
        search->visit(search->context, path.text, next);
    } else if (lstat(next, &status) != 0) {
        if (errno != ENOENT && errno != ENOTDIR) {
            error_system(error, "cannot tell what the root '%s' holds", next);
            return error_hint(error, "if it no longer matters, delete '%s'", entry->shown);
        }
        if (search->prune && text_starts_with(entry->path, RECORDS "/"))
            unlinkat(entry->at, entry->name, 0);
    }
    return true;
}

bool links_each_root(struct store *store, bool prune, store_root_visitor *visit, void *context,
                     struct error *error)
{
    AUTO_FREE char *roots = path_join(store->state_directory, STATE_ROOTS);
    AUTO_FREE char *real_roots = realpath(roots, NULL);
    if (!real_roots)
        return errno == ENOENT || error_system(error, "cannot read '%s'", roots);
    struct root_search search = {
        {.enter = visit_link, .volatile_names = true}, prune, visit, context};
    return tree_walk(AT_FDCWD, real_roots, &search.visitor, error);
}
