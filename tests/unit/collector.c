/* What the collector takes and leaves, and recovery of the database. */
#include <signal.h>
#include <sys/wait.h>

#include "store/local/gc/collect.h"
#include "store/local/gc/roots.h"
#include "store/local/verify.h"
#include "tests/support/store.h"

static size_t collect(struct collection collection)
{
    AUTO_ERROR error = {0};
    AUTO_STORE *store = test_store_open();
    assert_succeeds(store_collect(store, &collection, &error));
    AUTO_STRINGS deleted = collection.deleted;
    return deleted.count;
}

TEST(exactly_the_closures_of_roots_survive)
{
    enum { COUNT = 60 };
    AUTO_ERROR error = {0};
    AUTO_STORE *store = test_store_open();
    AUTO_STRINGS names = {0};
    bool refers[COUNT][COUNT] = {0};
    uint64_t seed = 4;
    for (size_t i = 0; i < COUNT; i++) {
        AUTO_BUFFER references = {0};
        strings_add_owned(&names, text_format("p%zu", i));
        for (size_t j = 0; j <= i; j++)
            if ((refers[i][j] = random_below(&seed, 16) == 0))
                buffer_format(&references, " %s", names.items[j]);
        test_commit(store, names.items[i], buffer_text(&references), NULL);
    }
    store_close(&store);

    store = test_store_open();
    bool alive[COUNT] = {[COUNT - 1] = true, [COUNT - 7] = true};
    assert_succeeds(store_add_root(store, "link", test_path(names.items[COUNT - 1]).text, &error));
    assert_succeeds(
        store_add_temporary_root(store, test_path(names.items[COUNT - 7]).text, &error));
    size_t dead = 0;
    for (size_t i = COUNT; i-- > 0; dead += !alive[i])
        for (size_t j = 0; j < i; j++)
            alive[j] |= alive[i] && refers[i][j];
    assert_in_range(dead, 20, COUNT - 5);
    assert_int_equal(collect((struct collection){.dry_run = true}), dead);
    assert_int_equal(collect((struct collection){.minimum_age = 3600}), 0);
    assert_int_equal(collect((struct collection){0}), dead);
    for (size_t i = 0; i < COUNT; i++) {
        assert_int_equal(test_is_valid(store, names.items[i]), alive[i]);
        assert_int_equal(test_is_on_disk(store, names.items[i]), alive[i]);
    }
    store_close(&store);
    assert_int_equal(unlink("link"), 0);
    assert_int_equal(collect((struct collection){0}), COUNT - dead);
}

TEST(a_limit_takes_the_least_recently_used)
{
    AUTO_STORE *store = test_store_open();
    test_commit(store, "library", "", NULL);
    test_commit(store, "old", "library", NULL);
    test_commit(store, "new", "library", NULL);
    store_close(&store);
    store = test_store_open();
    static const char *const order[] = {"old", "new", "library"};
    for (size_t i = 0; i < ARRAY_LENGTH(order); i++) {
        assert_int_equal(collect((struct collection){.byte_limit = 1}), 1);
        assert_false(test_is_valid(store, order[i]));
    }
}

TEST(unfinished_files_go_only_once_their_writer_has)
{
    AUTO_ERROR error = {0};
    AUTO_STORE *store = test_store_open();
    AUTO_STAGING staging = {0};
    AUTO_FREE char *place = store_physical_path(store, test_path("half").text);
    assert_succeeds(store_add_temporary_root(store, test_path("half").text, &error));
    assert_succeeds(staging_create(store, &staging, &error));
    assert_int_equal(mkdir(place, 0555), 0);
    assert_int_equal(collect((struct collection){0}), 0);
    assert_true(file_exists(AT_FDCWD, place) && file_exists(AT_FDCWD, staging.path));
    store_close(&store);
    assert_int_equal(collect((struct collection){0}), 1);
    assert_false(file_exists(AT_FDCWD, place));
}

TEST(a_program_keeps_its_roots_though_it_closes_every_descriptor)
{
    pid_t child = fork();
    if (child == 0) {
        struct error error = {0};
        struct store *store = test_store_open();
        test_commit(store, "tool", "", NULL);
        if (store_keep_roots_after_exec(store, &error))
            closefrom(STDERR_FILENO + 1);
        _exit(raise(SIGSTOP));
    }
    int status = 0;
    assert_true(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status));
    size_t deleted_meanwhile = collect((struct collection){0});
    assert_true(kill(child, SIGKILL) == 0 && waitpid(child, &status, 0) == child);
    assert_int_equal(deleted_meanwhile, 0);
    assert_int_equal(collect((struct collection){0}), 1);
}

TEST(recovery_keeps_intact_closures_with_their_marks)
{
    AUTO_ERROR error = {0};
    AUTO_STORE *store = test_store_open();
    test_commit(store, "library", "", NULL);
    test_commit(store, "program", "library program", "program.drv");
    test_commit(store, "altered", "", NULL);
    test_commit(store, "dependent", "altered", NULL);
    assert_succeeds(store_mark_reproduced(store, test_path("program").text, true, &error));
    store_close(&store);
    AUTO_FREE char *altered = text_format("root%s/file", test_path("altered").text);
    assert_int_equal(chmod(altered, 0755), 0);
    assert_int_equal(unlink("root/nix/var/kiln/db.sqlite"), 0);

    store = test_store_open();
    assert_fails_with(store_prepare(store, &error), "is damaged");
    bool rebuilt = false;
    assert_succeeds(store_recover(store, false, &rebuilt, &error));
    assert_true(rebuilt && test_is_valid(store, "library"));
    assert_false(test_is_valid(store, "altered") || test_is_valid(store, "dependent"));
    AUTO_PATH_INFO info = {0};
    assert_succeeds(store_query(store, test_path("program").text, &info, NULL, &error));
    assert_true(info.reproduced && info.references.count == 2);
    assert_string_equal(info.deriver, test_path("program.drv").text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(exactly_the_closures_of_roots_survive),
        scratch_test(a_limit_takes_the_least_recently_used),
        scratch_test(unfinished_files_go_only_once_their_writer_has),
        scratch_test(a_program_keeps_its_roots_though_it_closes_every_descriptor),
        scratch_test(recovery_keeps_intact_closures_with_their_marks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
