#include "store/local/optimise.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "store/format/nar.h"
#include "store/local/commit.h"
#include "store/local/gc/garbage.h"
#include "store/local/range_lock.h"
#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"

struct file {
    char *name; /* from the store's directory */
    uint64_t size;
    ino_t inode;
    bool needs_hash;
    uint8_t hash[SHA256_DIGEST_LENGTH]; /* of its NAR, which covers the executable bit */
};

struct optimiser {
    struct tree_visitor visitor;
    struct store *store;
    VECTOR(struct file) files;
    struct staging staging;
    struct savings *savings;
};

static void optimiser_free(struct optimiser *optimiser)
{
    VECTOR_EACH (file, &optimiser->files)
        free(file->name);
    free(optimiser->files.items);
    staging_free(&optimiser->staging);
}

/* A path that is a single file is left alone: replacing it would unmount it from running builds. */
static bool note_file(struct tree_visitor *visitor, struct tree_entry *entry, struct error *error)
{
    (void)error;
    struct optimiser *optimiser = CONTAINER_OF(visitor, struct optimiser, visitor);
    if (entry->type == TREE_FILE && entry->path[0] && entry->status.st_size > 0)
        VECTOR_PUSH(&optimiser->files,
                    (struct file){text_copy(entry->shown), (uint64_t)entry->status.st_size,
                                  .inode = entry->status.st_ino});
    return true;
}

static int compare_files(const void *a, const void *b)
{
    const struct file *first = a;
    const struct file *second = b;
    if (first->size != second->size)
        return first->size < second->size ? -1 : 1;
    int order = memcmp(first->hash, second->hash, sizeof first->hash);
    return order ? order : (first->inode > second->inode) - (first->inode < second->inode);
}

static bool hash_file(void *context, size_t index, struct error *error)
{
    struct optimiser *optimiser = context;
    struct file *file = &optimiser->files.items[index];
    struct hash hash;
    if (!file->needs_hash)
        return true;
    if (!nar_hash(optimiser->store->at_store, file->name, NULL, HASH_SHA256, &hash, NULL, error))
        return false;
    memcpy(file->hash, hash.bytes, sizeof file->hash);
    return true;
}

/* Afterwards equal files are neighbours, and neighbours of equal size and hash are equal. */
static bool group_files(struct optimiser *optimiser, struct error *error)
{
    struct file *files = optimiser->files.items;
    size_t count = optimiser->files.count;
    qsort(files, count, sizeof *files, compare_files);
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && files[end].size == files[start].size)
            end++;
        for (size_t i = start; i < end && files[start].inode != files[end - 1].inode; i++)
            files[i].needs_hash = i == start || files[i].inode != files[i - 1].inode;
    }
    if (!parallel_each(count, thread_processor_count(), hash_file, optimiser, error))
        return false;
    for (size_t i = 1; i < count; i++)
        if (files[i].inode == files[i - 1].inode)
            memcpy(files[i].hash, files[i - 1].hash, sizeof files[i].hash);
    qsort(files, count, sizeof *files, compare_files);
    return true;
}

static bool has_inode(int at, const char *name, ino_t inode, struct stat *status)
{
    return fstatat(at, name, status, AT_SYMLINK_NOFOLLOW) == 0 && status->st_ino == inode;
}

/* The copy is replaced in one step. A kill can leave its directory writable, which is in no hash.
 */
static bool replace_copy(struct optimiser *optimiser, const struct file *original,
                         const struct file *copy, bool *linked, struct error *error)
{
    int store = optimiser->store->at_store;
    int staging = optimiser->staging.descriptor;
    unlinkat(staging, "link", 0);
    if (linkat(store, original->name, staging, "link", 0) != 0)
        return errno == EMLINK || error_system(error, "cannot link to '%s'", original->name);

    AUTO_FREE char *parent = path_parent(copy->name);
    const char *name = path_base_name(copy->name);
    AUTO_CLOSE int directory = -1;
    struct stat status;
    if (!file_open(store, parent, O_RDONLY | O_DIRECTORY, &directory, error))
        return false;
    /* A repair may have replaced either since it was hashed. */
    if (!has_inode(staging, "link", original->inode, &status) ||
        !has_inode(directory, name, copy->inode, &status))
        return true;
    *linked = (fchmod(directory, 0755) == 0 && renameat(staging, "link", directory, name) == 0) ||
              error_system(error, "cannot replace '%s'", copy->name);
    tree_seal(directory, 0555);
    optimiser->savings->files += *linked;
    optimiser->savings->bytes += *linked && status.st_nlink == 1 ? copy->size : 0;
    return *linked;
}

static bool link_copies(struct optimiser *optimiser, struct error *error)
{
    const struct file *original = NULL;
    VECTOR_EACH (file, &optimiser->files) {
        bool equal = original && original->size == file->size &&
                     memcmp(original->hash, file->hash, sizeof file->hash) == 0;
        bool linked = equal && original->inode == file->inode;
        if (equal && !linked && !replace_copy(optimiser, original, file, &linked, error))
            return false;
        if (!linked)
            original = file;
    }
    return true;
}

bool store_optimise(struct store *store, struct savings *savings, struct error *error)
{
    AUTO_RANGE_LOCKS lock = -1;
    AUTO_STRINGS paths = {0};
    CLEANUP(optimiser_free)
    struct optimiser optimiser = {{.enter = note_file}, store, .savings = savings};
    if (!staging_create(store, &optimiser.staging, error) ||
        !store_hold_collector(store, &lock, error) || !store_list(store, &paths, error))
        return false;
    VECTOR_EACH (path, &paths)
        if (!tree_walk(store->at_store, store_path_base_name(*path), &optimiser.visitor, error))
            return error_hint(error, "'kiln store repair' fixes a damaged store");
    return optimiser.files.count == 0 ||
           (group_files(&optimiser, error) && link_copies(&optimiser, error));
}
