/* A commit goes in this order, and each step relies on those before it:
 *
 *   1. root the paths, so that neither the collector nor a sweeper touches them;
 *   2. lock their places, so that no other commit does;
 *   3. put the files in place, where they mean nothing while they have no record;
 *   4. wait for the disk;
 *   5. write all records in one transaction.
 */
#include "store/local/commit.h"

#include <errno.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

#include "store/format/nar.h"
#include "store/local/durable.h"
#include "store/local/gc/roots.h"
#include "store/local/invalid_paths.h"
#include "store/local/range_lock.h"
#include "store/local/record.h"
#include "store/local/verify.h"
#include "store/util/file.h"
#include "store/util/text.h"
#include "store/util/thread.h"

/* The kernel keeps a file's locks in a list, so a large group locks all places with one. */
enum { SINGLE_LOCK_LIMIT = 64 };

/* Texts that are worth a thread; and the threads, which take turns at the one directory. */
enum { TEXT_RUN = 256, TEXT_WIDTH = 4 };

struct item {
    const struct path_info *info;
    const char *tree;      /* NULL for a text */
    struct slice contents; /* of a text */
    bool replace;
    bool unpacked;
    bool written; /* a text that is in its place */
    int64_t id;   /* of its record, if it is valid */
};

struct group {
    struct store *store;
    VECTOR(struct item) items;
    struct strings trees; /* physical places of what was put in the store */
    struct tree_size size;
    struct staging trash;
    const struct path_info *culprit; /* see store_commit_or_blame */
};

static void group_free(struct group *group)
{
    free(group->items.items);
    strings_free(&group->trees);
    staging_free(&group->trash);
}

/* Keeps the items that need work: the first of each path, unless that is valid and stays. */
static bool drop_valid(struct group *group, struct error *error)
{
    AUTO_TRANSACTION transaction = {0};
    if (!transaction_read(group->store, &transaction, error))
        return false;
    size_t kept = 0;
    VECTOR_EACH (item, &group->items) {
        if (!record_find(&transaction, item->info->path, &item->id, error))
            return false;
        if (!item->id || item->replace)
            group->items.items[kept++] = *item;
    }
    group->items.count = kept;
    return true;
}

/* Files and record cannot change in one step, so a kill in between would damage a sound path. */
static bool drop_intact(struct group *group, struct error *error)
{
    size_t kept = 0;
    VECTOR_EACH (item, &group->items) {
        AUTO_PATH_INFO stored = {0};
        AUTO_ERROR damage = {0};
        if (item->id && !store_query(group->store, item->info->path, &stored, NULL, error))
            return false;
        if (!item->id || !store_contents_match(group->store, &stored, &damage))
            group->items.items[kept++] = *item;
        else if (!hash_equal(&stored.nar_hash, &item->info->nar_hash))
            report(group->store->reporter, REPORT_WARNING,
                   "keeping '%s', which is intact; to take the other bits, delete it first",
                   stored.path);
    }
    group->items.count = kept;
    return true;
}

/* Puts references first, and keeps one item of each path. */
static bool order_items(struct group *group, struct error *error)
{
    AUTO_MAP waiting = {0};
    AUTO_VECTOR(const struct path_info *) infos = {0};
    VECTOR_EACH (item, &group->items) {
        struct map_entry *entry = map_insert(&waiting, slice_of(item->info->path));
        if (!entry->value) {
            entry->value = item;
            VECTOR_PUSH(&infos, item->info);
        }
    }
    path_infos_order(infos.items, infos.count);
    AUTO_FREE struct item *ordered = memory_zeroed(infos.count, sizeof *ordered);
    for (size_t i = 0; i < infos.count; i++) {
        const struct path_info *info = infos.items[i];
        ordered[i] = *(struct item *)TAKE(map_find(&waiting, slice_of(info->path))->value);
        VECTOR_EACH (reference, &info->references)
            if (map_get(&waiting, *reference))
                return error_set(error, "cannot register '%s' and '%s': they refer to each other",
                                 info->path, *reference);
    }
    memcpy(group->items.items, ordered, infos.count * sizeof *ordered);
    group->items.count = infos.count;
    return true;
}

static int compare_ranges(const void *a, const void *b)
{
    off_t first = ((const struct lock_range *)a)->start;
    off_t second = ((const struct lock_range *)b)->start;
    return (first > second) - (first < second);
}

/* In rising order, so that two groups cannot wait for each other. */
static bool lock_places(const struct group *group, int *locks, struct error *error)
{
    size_t count = group->items.count;
    if (!range_locks_open(group->store, locks, error))
        return false;
    if (count > SINGLE_LOCK_LIMIT)
        return range_lock_wait(group->store, *locks, LOCK_PLACEMENT, LOCK_EXCLUSIVE, error);
    struct lock_range ranges[SINGLE_LOCK_LIMIT];
    for (size_t i = 0; i < count; i++)
        ranges[i] = lock_range_of_path(LOCK_PLACEMENT, group->items.items[i].info->path);
    qsort(ranges, count, sizeof *ranges, compare_ranges);
    for (size_t i = 0; i < count; i++)
        if (!range_lock_wait(group->store, *locks, ranges[i], LOCK_EXCLUSIVE, error))
            return false;
    return true;
}

static bool clear_place(struct group *group, const char *path, struct error *error)
{
    struct store *store = group->store;
    if (!group->trash.path &&
        (!transactions_sync(store, error) || !staging_create(store, &group->trash, error)))
        return false;
    return invalid_paths_evict(store, path, &group->trash, error);
}

typedef bool text_task(const struct store *store, struct item *item, struct error *error);

struct text_runs {
    const struct group *group;
    text_task *task;
};

static bool take_run(void *context, size_t run, struct error *error)
{
    const struct text_runs *runs = context;
    const struct group *group = runs->group;
    for (size_t i = run * TEXT_RUN; i < MIN((run + 1) * TEXT_RUN, group->items.count); i++)
        if (!group->items.items[i].tree && !runs->task(group->store, &group->items.items[i], error))
            return false;
    return true;
}

static bool each_text(const struct group *group, text_task *task, struct error *error)
{
    return parallel_each(howmany(group->items.count, TEXT_RUN),
                         MIN(thread_processor_count(), TEXT_WIDTH), take_run,
                         &(struct text_runs){group, task}, error);
}

/* If something is in its place, this succeeds and leaves it unwritten. */
static bool write_text(const struct store *store, struct item *item, struct error *error)
{
    const char *path = item->info->path;
    AUTO_CLOSE int file = openat(store->at_store, store_path_base_name(path),
                                 O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0444);
    if (file < 0)
        return errno == EEXIST || error_system(error, "cannot create '%s'", path);
    struct file_sink sink = file_sink(file, path);
    item->written = true;
    return sink_write(&sink.sink, item->contents.data, item->contents.length, error) &&
           ((tree_seal(file, 0444) && close(file_take(&file)) == 0) ||
            error_system(error, "cannot write '%s'", path));
}

static bool place_text(struct group *group, struct item *item, struct error *error)
{
    const char *path = item->info->path;
    group->size.entries++;
    return item->written ||
           (clear_place(group, path, error) && write_text(group->store, item, error) &&
            (item->written || error_set(error, "cannot create '%s': it exists", path)));
}

/* A valid path is swapped in one step where the file system can, so that it is never absent. */
static bool move_tree(struct group *group, const struct item *item, const char *place,
                      struct error *error)
{
    struct stat status;
    if (lstat(place, &status) == 0) {
        if (S_ISDIR(status.st_mode))
            chmod(place, 0755);
        if (item->id && renameat2(AT_FDCWD, item->tree, AT_FDCWD, place, RENAME_EXCHANGE) == 0)
            return true;
        if (!clear_place(group, item->info->path, error))
            return false;
    }
    if (rename(item->tree, place) == 0)
        return true;
    error_system(error, "cannot move '%s' into the store", item->info->path);
    if (error->system_code == EXDEV)
        error_hint(error, "'%s' and '%s' must be on one mount", group->store->directory,
                   group->store->state_directory);
    return false;
}

static bool place_tree(struct group *group, const struct item *item, const char *place,
                       struct error *error)
{
    if (text_equal(item->tree, place))
        return true;
    /* A directory must be writable to move, since its ".." changes. */
    AUTO_CLOSE int directory = open(item->tree, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (directory >= 0 && fchmod(directory, 0755) != 0)
        return error_system(error, "cannot move '%s' into the store", item->info->path);
    return move_tree(group, item, place, error) &&
           (directory < 0 || tree_seal(directory, 0555) ||
            error_system(error, "cannot make '%s' read-only", item->info->path));
}

/* What takes the place of a valid path counts at once, so it must be on the disk beforehand. */
static bool sync_replacements(struct group *group, struct error *error)
{
    AUTO_STRINGS trees = {0};
    VECTOR_EACH (item, &group->items)
        if (item->id && item->tree)
            strings_add(&trees, item->tree);
    return trees.count == 0 || durable_sync(group->store, &trees, group->size.entries, error);
}

/* Undoes the placing of the items before `end`. */
static bool take_back(const struct group *group, const struct item *end)
{
    for (const struct item *item = group->items.items; item < end; item++) {
        const char *place = group->trees.items[item - group->items.items];
        struct stat status;
        if (!item->tree || item->id || lstat(place, &status) != 0 ||
            (S_ISDIR(status.st_mode) && chmod(place, 0755) != 0) || rename(place, item->tree) != 0)
            return false;
    }
    return true;
}

static bool place_items(struct group *group, struct error *error)
{
    if (!sync_replacements(group, error) || !each_text(group, write_text, error))
        return false;
    VECTOR_EACH (item, &group->items) {
        char *place = store_physical_path(group->store, item->info->path);
        strings_add_owned(&group->trees, place);
        if (item->tree ? place_tree(group, item, place, error) : place_text(group, item, error))
            continue;
        if (take_back(group, item))
            group->culprit = item->info;
        return false;
    }
    /* If this fails, nobody is to blame: a second sync could succeed with the data lost. */
    return durable_sync(group->store, &group->trees, group->size.entries, error);
}

static bool register_items(struct group *group, struct error *error)
{
    AUTO_TRANSACTION transaction = {0};
    if (!transaction_write(group->store, &transaction, error))
        return false;
    VECTOR_EACH (item, &group->items)
        if (!record_write(&transaction, item->id, item->info, error))
            return false;
    return transaction_commit(&transaction, error);
}

/* The paths are roots already, and those that were valid then have been dropped. */
static bool commit_group(struct group *group, struct error *error)
{
    if (group->items.count == 0)
        return true;
    VECTOR_EACH (item, &group->items)
        if (!record_check(item->info, error) ||
            (item->tree && !(item->unpacked ? tree_canonicalise_unpacked : tree_canonicalise)(
                               AT_FDCWD, item->tree, &group->size, error))) {
            group->culprit = item->info;
            return false;
        }
    AUTO_RANGE_LOCKS locks = -1;
    if (!order_items(group, error) || !lock_places(group, &locks, error) ||
        !drop_valid(group, error) || !drop_intact(group, error))
        return false;
    if (group->items.count == 0 || (place_items(group, error) && register_items(group, error)))
        return true;
    group->store->session.left_invalid_paths = true;
    if (error->system_code == ENOSPC || error->system_code == EDQUOT)
        error_hint(error, "free some space, for example with 'kiln store gc'");
    return false;
}

static bool root_items(struct group *group, struct error *error)
{
    AUTO_VECTOR(char *) paths = {0};
    VECTOR_EACH (item, &group->items)
        VECTOR_PUSH(&paths, item->info->path);
    struct strings borrowed = {paths.items, .count = paths.count};
    return store_add_temporary_roots(group->store, &borrowed, error) && drop_valid(group, error);
}

bool store_commit_or_blame(struct store *store, const struct store_entry *entries, size_t count,
                           const struct path_info **culprit, struct error *error)
{
    CLEANUP(group_free) struct group group = {.store = store};
    for (size_t i = 0; i < count; i++)
        VECTOR_PUSH(&group.items,
                    (struct item){entries[i].info, entries[i].tree, .replace = entries[i].replace,
                                  .unpacked = entries[i].unpacked});
    bool committed = count == 0 || (root_items(&group, error) && commit_group(&group, error));
    *culprit = group.culprit;
    return committed;
}

bool store_commit(struct store *store, const struct store_entry *entries, size_t count,
                  struct error *error)
{
    const struct path_info *culprit;
    return store_commit_or_blame(store, entries, count, &culprit, error);
}

/* That a text's file is absent or was cut short costs far less to tell than its hash. */
static bool replace_if_lost(const struct store *store, struct item *item, struct error *error)
{
    (void)error;
    struct stat status;
    item->replace = fstatat(store->at_store, store_path_base_name(item->info->path), &status,
                            AT_SYMLINK_NOFOLLOW) != 0 ||
                    (size_t)status.st_size != item->contents.length;
    return true;
}

bool store_add_texts(struct store *store, const struct store_text *texts, size_t count,
                     struct error *error)
{
    if (count == 0)
        return true;
    if (!store_prepare(store, error))
        return false;
    /* These infos only borrow. */
    AUTO_FREE struct path_info *infos = memory_zeroed(count, sizeof *infos);
    CLEANUP(group_free) struct group group = {.store = store};
    for (size_t i = 0; i < count; i++) {
        infos[i].path = (char *)texts[i].path;
        infos[i].content_address = (char *)texts[i].content_address;
        if (texts[i].references)
            infos[i].references = *texts[i].references;
        VECTOR_PUSH(&group.items, (struct item){&infos[i], .contents = texts[i].contents});
    }
    if (!each_text(&group, replace_if_lost, error) || !root_items(&group, error))
        return false;
    VECTOR_EACH (item, &group.items) {
        struct path_info *info = &infos[item->info - infos];
        info->nar_hash = nar_hash_contents(item->contents, &info->nar_size);
    }
    return commit_group(&group, error);
}
