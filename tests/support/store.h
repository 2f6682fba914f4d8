/* For unit tests that fill a store in their scratch folder. */
#pragma once

#include "store/format/nar.h"
#include "store/local/commit.h"
#include "store/util/text.h"
#include "tests/support/scratch.h"

static inline struct store *test_store_open(void)
{
    AUTO_ERROR error = {0};
    struct store *store = NULL;
    assert_succeeds(store_open(&(struct store_settings){.root = "root"}, NULL, &store, &error));
    return store;
}

/* A store path that follows from its name alone. */
static inline struct store_path test_path(const char *name)
{
    AUTO_ERROR error = {0};
    struct hash hash = hash_of(HASH_SHA256, slice_of(name));
    struct store_path path;
    assert_succeeds(store_path_compute(SLICE("output:out"), &hash, name, &path, &error));
    return path;
}

/* Stages a directory with one file. `references` are names between spaces. Returns the tree. */
static inline char *test_stage(const struct staging *staging, const char *name,
                               const char *references, struct path_info *info)
{
    AUTO_ERROR error = {0};
    char *tree = path_join(staging->path, name);
    AUTO_FREE char *file = path_join(tree, "file");
    assert_succeeds(directory_create(AT_FDCWD, tree, 0755, &error));
    assert_succeeds(file_write(AT_FDCWD, file, slice_of(name), 0644, &error));
    *info = (struct path_info){.path = text_copy(test_path(name).text)};
    assert_succeeds(
        nar_hash(AT_FDCWD, tree, NULL, HASH_SHA256, &info->nar_hash, &info->nar_size, &error));
    AUTO_STRINGS names = {0};
    strings_add_words(&names, slice_of(references));
    VECTOR_EACH (reference, &names)
        strings_add(&info->references, test_path(*reference).text);
    strings_make_set(&info->references);
    return tree;
}

/* Makes such a directory valid. `deriver` is a name, or NULL. */
static inline void test_commit(struct store *store, const char *name, const char *references,
                               const char *deriver)
{
    AUTO_ERROR error = {0};
    AUTO_STAGING staging = {0};
    AUTO_PATH_INFO info = {0};
    assert_succeeds(staging_create(store, &staging, &error));
    AUTO_FREE char *tree = test_stage(&staging, name, references, &info);
    info.deriver = deriver ? text_copy(test_path(deriver).text) : NULL;
    assert_succeeds(
        store_commit(store, &(struct store_entry){&info, tree, .replace = false}, 1, &error));
}

static inline bool test_is_valid(struct store *store, const char *name)
{
    AUTO_ERROR error = {0};
    bool valid = false;
    assert_succeeds(store_is_valid(store, test_path(name).text, &valid, &error));
    return valid;
}

static inline bool test_is_on_disk(struct store *store, const char *name)
{
    AUTO_FREE char *place = store_physical_path(store, test_path(name).text);
    return file_exists(AT_FDCWD, place);
}
