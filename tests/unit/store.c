/* Registering paths in a local store, and asking about them. */
#include "tests/support/store.h"

#include <sys/wait.h>
#include <sys/xattr.h>

#include "store/local/add.h"
#include "store/local/gc/roots.h"
#include "store/local/path_lock.h"
#include "store/util/thread.h"

TEST(a_record_is_read_back_as_written)
{
    AUTO_ERROR error = {0};
    AUTO_STORE *store = test_store_open();
    test_commit(store, "library", "", NULL);
    AUTO_STAGING staging = {0};
    AUTO_PATH_INFO written = {0};
    assert_succeeds(staging_create(store, &staging, &error));
    AUTO_FREE char *tree = test_stage(&staging, "program", "library program", &written);
    written.deriver = text_copy(test_path("program.drv").text);
    written.unsandboxed = true;
    strings_add(&written.signatures, "first:AAAA");
    assert_succeeds(store_commit(store, &(struct store_entry){&written, .tree = tree}, 1, &error));
    strings_add(&written.signatures, "second:BBBB");
    assert_succeeds(store_add_signatures(store, &written, 1, &error));
    assert_succeeds(store_mark_reproduced(store, written.path, true, &error));

    AUTO_STORE *other = test_store_open();
    AUTO_PATH_INFO read = {0};
    assert_succeeds(store_query(other, written.path, &read, NULL, &error));
    AUTO_FREE char *expected = path_info_fingerprint(&written);
    AUTO_FREE char *actual = path_info_fingerprint(&read);
    AUTO_FREE char *signatures = strings_join(&read.signatures, " ");
    assert_string_equal(actual, expected);
    assert_string_equal(signatures, "first:AAAA second:BBBB");
    assert_string_equal(read.deriver, written.deriver);
    assert_true(read.unsandboxed && read.reproduced && !read.built_here);
    assert_true(read.registration_time > 0);
}

static bool commit_pair(struct store *store, const char *first_references,
                        const char *second_references, struct error *error)
{
    AUTO_STAGING staging = {0};
    AUTO_PATH_INFO first = {0};
    AUTO_PATH_INFO second = {0};
    assert_true(staging_create(store, &staging, error));
    AUTO_FREE char *first_tree = test_stage(&staging, "first", first_references, &first);
    AUTO_FREE char *second_tree = test_stage(&staging, "second", second_references, &second);
    struct store_entry entries[] = {{&first, first_tree, .replace = false},
                                    {&second, second_tree, .replace = false}};
    return store_commit(store, entries, ARRAY_LENGTH(entries), error);
}

TEST(a_group_is_registered_whole_or_not_at_all)
{
    AUTO_ERROR error = {0};
    AUTO_STORE *store = test_store_open();
    assert_fails_with(commit_pair(store, "second", "first", &error), "refer to each other");
    assert_fails_with(commit_pair(store, "", "absent", &error), "which is not valid");
    assert_false(test_is_valid(store, "first"));
    store_close(&store);

    store = test_store_open();
    assert_false(test_is_on_disk(store, "first"));
    assert_succeeds(commit_pair(store, "second", "second", &error));
    AUTO_STRINGS paths = {0};
    AUTO_PATH_INFOS closure = {0};
    strings_add(&paths, test_path("first").text);
    assert_succeeds(store_query_closure(store, &paths, &closure, &error));
    assert_int_equal(closure.count, 2);
    assert_string_equal(closure.items[0].path, test_path("second").text);
}

TEST(files_are_sealed_and_dangerous_ones_refused)
{
    AUTO_ERROR error = {0};
    AUTO_STORE *store = test_store_open();
    AUTO_STAGING staging = {0};
    AUTO_PATH_INFO info = {0};
    assert_succeeds(staging_create(store, &staging, &error));
    struct stat status;
    assert_int_equal(stat(staging.path, &status), 0);
    assert_int_equal(status.st_mode & 077, 0);

    AUTO_FREE char *tree = test_stage(&staging, "a", "", &info);
    struct store_entry entry = {&info, tree, .replace = false};
    assert_int_equal(fchmodat(staging.descriptor, "a/file", 04755, 0), 0);
    assert_fails_with(store_commit(store, &entry, 1, &error), "setuid");
    assert_int_equal(fchmodat(staging.descriptor, "a/file", 0640, 0), 0);
    assert_int_equal(mkfifoat(staging.descriptor, "a/pipe", 0644), 0);
    assert_fails_with(store_commit(store, &entry, 1, &error), "FIFO");
    assert_false(test_is_on_disk(store, "a"));

    assert_int_equal(unlinkat(staging.descriptor, "a/pipe", 0), 0);
    AUTO_FREE char *staged_file = path_join(tree, "file");
    setxattr(staged_file, "user.note", "x", 1, 0);
    assert_succeeds(store_commit(store, &entry, 1, &error));
    AUTO_FREE char *place = store_physical_path(store, info.path);
    AUTO_FREE char *file = path_join(place, "file");
    assert_true(stat(place, &status) == 0 && (status.st_mode & 07777) == 0555);
    assert_int_equal(status.st_mtime, TREE_TIME);
    assert_true(stat(file, &status) == 0 && (status.st_mode & 07777) == 0444);
    assert_int_equal(status.st_mtime, TREE_TIME);
    assert_int_equal(getxattr(file, "user.note", NULL, 0), -1);
}

TEST(remains_give_way_to_a_commit)
{
    AUTO_ERROR error = {0};
    AUTO_STORE *store = test_store_open();
    assert_succeeds(store_prepare(store, &error));
    AUTO_FREE char *stale = text_format("root%s/stale", test_path("tree").text);
    AUTO_FREE char *text = text_format("root%s", test_path("text").text);
    assert_succeeds(directory_create(AT_FDCWD, stale, 0755, &error));
    assert_succeeds(file_write(AT_FDCWD, text, SLICE("half of someth"), 0444, &error));

    test_commit(store, "tree", "", NULL);
    assert_false(file_exists(AT_FDCWD, stale));
    struct store_path path = test_path("text");
    struct store_text whole = {.path = path.text, .contents = SLICE("whole")};
    assert_succeeds(store_add_texts(store, (struct store_text[]){whole, whole}, 2, &error));
    AUTO_PATH_INFO info = {0};
    struct hash hash;
    assert_succeeds(store_query(store, path.text, &info, NULL, &error));
    assert_succeeds(nar_hash(AT_FDCWD, text, NULL, HASH_SHA256, &hash, NULL, &error));
    assert_true(hash_equal(&hash, &info.nar_hash));
}

TEST(the_next_handle_cleans_up_after_a_dead_one)
{
    pid_t child = fork();
    if (child == 0) {
        struct error error = {0};
        struct store *store = test_store_open();
        struct staging staging = {0};
        test_commit(store, "whole", "", NULL);
        char *place = store_physical_path(store, test_path("half").text);
        _exit(!staging_create(store, &staging, &error) ||
              !store_add_temporary_root(store, test_path("half").text, &error) ||
              mkdir(place, 0555) != 0);
    }
    int status = 0;
    assert_true(waitpid(child, &status, 0) == child && status == 0);

    AUTO_ERROR error = {0};
    AUTO_STORE *store = test_store_open();
    assert_true(test_is_on_disk(store, "half"));
    assert_true(test_is_valid(store, "whole") && test_is_on_disk(store, "whole"));
    assert_false(test_is_on_disk(store, "half"));
    store_close(&store);
    AUTO_STRINGS left = {0};
    assert_succeeds(directory_list(AT_FDCWD, "root/nix/var/kiln/staging", &left, &error));
    assert_succeeds(directory_list(AT_FDCWD, "root/nix/var/kiln/sessions", &left, &error));
    assert_int_equal(left.count, 0);
}

TEST(path_locks_are_taken_all_or_none)
{
    AUTO_ERROR error = {0};
    AUTO_STORE *store = test_store_open();
    AUTO_STRINGS one = {0};
    AUTO_STRINGS other = {0};
    AUTO_STRINGS both = {0};
    strings_add(&one, test_path("one").text);
    strings_add(&other, test_path("other").text);
    strings_add_all(&both, &other);
    strings_add_all(&both, &one);
    AUTO_PATH_LOCK first = {0};
    AUTO_PATH_LOCK second = {0};
    assert_succeeds(path_lock_wait(store, &one, &first, &error));
    assert_succeeds(path_lock_try(store, &both, &second, &error));
    assert_false(second.held);
    assert_succeeds(path_lock_try(store, &other, &second, &error));
    assert_true(second.held);
    path_lock_release(&first);
    path_lock_release(&second);
    assert_succeeds(path_lock_try(store, &both, &second, &error));
    assert_true(second.held);
}

static bool add_numbered(void *store, size_t index, struct error *error)
{
    AUTO_FREE char *name = text_format("source-%zu", index / 4);
    AUTO_FREE char *path = NULL;
    struct store_source source = {.file = "source", .name = name, .likely_new = true};
    return store_add_source(store, &source, &path, error);
}

TEST(threads_share_a_handle)
{
    AUTO_ERROR error = {0};
    AUTO_STORE *store = test_store_open();
    assert_succeeds(directory_create(AT_FDCWD, "source/inner", 0755, &error));
    assert_succeeds(parallel_each(40, 8, add_numbered, store, &error));
    AUTO_STRINGS paths = {0};
    assert_succeeds(store_list(store, &paths, &error));
    assert_int_equal(paths.count, 10);
}

struct counting_filter {
    struct nar_filter filter;
    unsigned calls;
};

static bool keep_all_but_b(struct nar_filter *filter, const char *path, enum tree_type type,
                           bool *keep, struct error *error)
{
    (void)type;
    (void)error;
    CONTAINER_OF(filter, struct counting_filter, filter)->calls++;
    *keep = !text_equal(path, "b");
    return true;
}

TEST(a_source_is_filtered_once_and_checked)
{
    AUTO_ERROR error = {0};
    AUTO_STORE *store = test_store_open();
    assert_succeeds(directory_create(AT_FDCWD, "source/a", 0755, &error));
    assert_succeeds(directory_create(AT_FDCWD, "source/b/below", 0755, &error));
    struct counting_filter counter = {.filter = {keep_all_but_b}};
    struct hash wrong = hash_of(HASH_SHA256, SLICE("wrong"));
    struct store_source source = {"source", "source", .expected = &wrong};
    AUTO_FREE char *path = NULL;
    AUTO_STRINGS names = {0};
    assert_fails_with(store_add_source(store, &source, &path, &error), "hash mismatch");
    assert_succeeds(directory_list(AT_FDCWD, store_directory(store), &names, &error));
    assert_int_equal(names.count, 0);

    source = (struct store_source){"source", "source", .filter = &counter.filter};
    assert_succeeds(store_add_source(store, &source, &path, &error));
    assert_int_equal(counter.calls, 2);
    AUTO_FREE char *predicted = NULL;
    AUTO_FREE char *place = store_physical_path(store, path);
    assert_succeeds(store_source_path(&source, &predicted, &error));
    assert_string_equal(path, predicted);
    assert_succeeds(directory_list(AT_FDCWD, place, &names, &error));
    assert_int_equal(names.count, 1);
}

TEST(a_root_replaces_only_a_link_into_a_store)
{
    AUTO_ERROR error = {0};
    AUTO_STORE *store = test_store_open();
    test_commit(store, "old", "", NULL);
    test_commit(store, "new", "", NULL);
    assert_succeeds(store_add_root(store, "result", test_path("old").text, &error));
    assert_succeeds(store_add_root(store, "result", test_path("new").text, &error));
    AUTO_FREE char *path = NULL;
    assert_succeeds(store_resolve(store, "./result/file", &path, &error));
    assert_string_equal(path, test_path("new").text);

    assert_succeeds(file_write(AT_FDCWD, "notes", SLICE("mine"), 0644, &error));
    assert_fails_with(store_add_root(store, "notes", path, &error), "is in the way");
    assert_fails_with(store_add_root(store, "result/link", path, &error), "inside a store path");
    assert_fails_with(store_add_root(store, "other", test_path("no").text, &error), "not valid");
}

TEST(earlier_builds_come_newest_first_whatever_their_version)
{
    AUTO_ERROR error = {0};
    AUTO_STORE *store = test_store_open();
    test_commit(store, "hello-1.0", "", "hello-1.0.drv");
    test_commit(store, "hello-tools-1.0", "", "hello-tools-1.0.drv");
    test_commit(store, "hello-2.0", "", "hello-2.0.drv");
    test_commit(store, "hello-2.0-dev", "", "hello-2.0.drv");
    AUTO_STRINGS found = {0};
    assert_succeeds(store_earlier_builds(store, "hello-3", &found, &error));
    assert_int_equal(found.count, 2);
    assert_string_equal(found.items[0], test_path("hello-2.0.drv").text);
    assert_string_equal(found.items[1], test_path("hello-1.0.drv").text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_record_is_read_back_as_written),
        scratch_test(a_group_is_registered_whole_or_not_at_all),
        scratch_test(files_are_sealed_and_dangerous_ones_refused),
        scratch_test(remains_give_way_to_a_commit),
        scratch_test(the_next_handle_cleans_up_after_a_dead_one),
        scratch_test(path_locks_are_taken_all_or_none),
        scratch_test(threads_share_a_handle),
        scratch_test(a_source_is_filtered_once_and_checked),
        scratch_test(a_root_replaces_only_a_link_into_a_store),
        scratch_test(earlier_builds_come_newest_first_whatever_their_version),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
