/* Following links by hand, against the kernel's own resolution. */
#include "store/util/link_walk.h"

#include <errno.h>
#include <linux/openat2.h>
#include <sys/syscall.h>

#include "store/util/text.h"
#include "tests/support/scratch.h"

enum { TREES = 40, ENTRIES = 24, NAMES = 150 };

static char *random_name(uint64_t *seed, const char *root, size_t longest)
{
    static const char *const parts[] = {"a", "b", "c", "a", "b", "c", "d", "..", ".", ""};
    struct buffer name = {0};
    if (random_below(seed, 5) == 0)
        buffer_format(&name, "%s/", root);
    for (size_t left = 1 + random_below(seed, longest); left > 0; left--) {
        const char *part = parts[random_below(seed, ARRAY_LENGTH(parts) - (name.length == 0))];
        buffer_format(&name, "%s%s", part, left > 1 ? "/" : "");
    }
    return buffer_take(&name);
}

/* Absolute links start with `root`. A name that is taken already stays as it is. */
static void plant(uint64_t *seed, const char *folder, const char *root)
{
    AUTO_ERROR error = {0};
    AUTO_STRINGS folders = {0};
    assert_succeeds(directory_create(AT_FDCWD, folder, 0755, &error));
    strings_add(&folders, folder);
    for (int i = 0; i < ENTRIES; i++) {
        const char *parent = folders.items[random_below(seed, folders.count)];
        AUTO_FREE char *entry = text_format("%s/%c", parent, "abc"[random_below(seed, 3)]);
        AUTO_FREE char *target = random_name(seed, root, 3);
        size_t kind = random_below(seed, 6);
        if (file_exists(AT_FDCWD, entry))
            continue;
        if (kind < 2) {
            assert_int_equal(mkdir(entry, 0755), 0);
            strings_add(&folders, entry);
        } else if (kind < 3) {
            assert_succeeds(file_write(AT_FDCWD, entry, SLICE(""), 0644, &error));
        } else {
            assert_int_equal(symlink(target, entry), 0);
        }
    }
}

static int kernel_open(int at, const char *name, bool keep_last, uint64_t rules)
{
    struct open_how how = {.flags = O_PATH | (keep_last ? O_NOFOLLOW : 0), .resolve = rules};
    if (!rules)
        return openat(at, name, (int)how.flags);
    /* It gives up on ".." while anything on the machine is being renamed or mounted. */
    int opened;
    do
        opened = (int)syscall(SYS_openat2, at, name, &how, sizeof how);
    while (opened < 0 && errno == EAGAIN);
    return opened;
}

/* Returns the errno that both gave, or 0. */
static int assert_agree(struct link_walk *walk, int at, const char *name, uint64_t rules)
{
    AUTO_ERROR error = {0};
    AUTO_CLOSE int opened = kernel_open(at, name, walk->keep_last, rules);
    int expected = opened < 0 ? errno : 0;
    int actual = !link_walk(walk, name, &error) ? error.system_code : walk->last.type ? 0 : ENOENT;
    if (actual != expected)
        fail_msg("'%s' gives error %d, and the kernel %d", name, actual, expected);
    if (expected)
        return expected;
    AUTO_FREE char *descriptor = text_format("/proc/self/fd/%d", opened);
    AUTO_FREE char *reached = NULL;
    AUTO_FREE char *physical = link_walk_physical(walk);
    struct stat status;
    assert_succeeds(file_read_link(AT_FDCWD, descriptor, &reached, &error));
    assert_string_equal(physical, reached);
    assert_int_equal(fstat(opened, &status), 0);
    assert_int_equal(walk->last.type, status.st_mode & S_IFMT);
    return 0;
}

static void compare_on_random_trees(uint64_t rules)
{
    AUTO_CLOSE int probe = kernel_open(AT_FDCWD, ".", false, rules);
    if (probe < 0) {
        print_message("this kernel, or its container, refuses openat2\n");
        skip();
    }
    AUTO_FREE char *scratch = getcwd(NULL, 0);
    uint64_t seed = rules;
    unsigned outcomes[256] = {0};
    for (int tree = 0; tree < TREES; tree++) {
        AUTO_FREE char *folder = text_format("%s/%d", scratch, tree);
        plant(&seed, folder, rules ? "" : folder);
        AUTO_CLOSE int at = open(folder, O_PATH);
        AUTO_LINK_WALK walk = {.root = rules ? folder : NULL,
                               .from = rules ? NULL : folder,
                               .beneath = rules == RESOLVE_BENEATH};
        for (int i = 0; i < NAMES; i++) {
            AUTO_FREE char *name = random_name(&seed, walk.beneath ? "." : rules ? "" : folder, 4);
            walk.keep_last = random_below(&seed, 2);
            outcomes[assert_agree(&walk, at, name, rules)]++;
        }
    }
    assert_true(outcomes[0] > 500 && outcomes[ENOENT] && outcomes[ENOTDIR] && outcomes[ELOOP]);
    assert_int_equal(outcomes[EXDEV] > 0, rules == RESOLVE_BENEATH);
}

TEST(it_agrees_with_the_kernel)
{
    compare_on_random_trees(0);
}

TEST(it_agrees_with_the_kernel_inside_a_root)
{
    compare_on_random_trees(RESOLVE_IN_ROOT);
}

TEST(it_agrees_with_the_kernel_beneath_a_folder)
{
    compare_on_random_trees(RESOLVE_BENEATH);
}

TEST(it_follows_as_many_links_as_the_kernel)
{
    AUTO_ERROR error = {0};
    AUTO_FREE char *scratch = getcwd(NULL, 0);
    assert_int_equal(mkdir("0", 0755), 0);
    for (int i = 1; i <= LINK_WALK_LIMIT + 1; i++) {
        AUTO_FREE char *link = text_format("%d", i);
        AUTO_FREE char *target = text_format("%d", i - 1);
        assert_int_equal(symlink(target, link), 0);
    }
    AUTO_LINK_WALK walk = {.from = scratch};
    assert_int_equal(assert_agree(&walk, AT_FDCWD, "41", 0), ELOOP);
    assert_int_equal(assert_agree(&walk, AT_FDCWD, "20/../21", 0), ELOOP);
    /* Not compared: the kernel counts a link twice if it has to start a look-up again. */
    assert_succeeds(link_walk(&walk, "40", &error));
    assert_string_equal(path_base_name(walk.path.data), "0");
}

TEST(options_let_it_pass_files_and_missing_names)
{
    AUTO_ERROR error = {0};
    assert_succeeds(file_write(AT_FDCWD, "file", SLICE(""), 0644, &error));
    assert_int_equal(symlink("/new", "link"), 0);
    AUTO_LINK_WALK walk = {.root = "."};
    assert_succeeds(link_walk(&walk, "link", &error));
    assert_string_equal(walk.path.data, "/new");
    assert_int_equal(walk.last.type, 0);
    assert_fails_with(link_walk(&walk, "file/../link", &error), "'/file' is not a directory");
    walk.past_files = true;
    assert_succeeds(link_walk(&walk, "file/../link", &error));
    assert_fails_with(link_walk(&walk, "link/a/../b", &error), "'/new' does not exist");
    walk.past_missing = true;
    assert_succeeds(link_walk(&walk, "link/a/../b", &error));
    assert_string_equal(walk.path.data, "/new/b");
}

static bool stop_at_proc(struct link_walk *walk, struct error *error)
{
    (void)error;
    walk->last.stop = text_equal(walk->path.data, "/proc");
    walk->last.type = S_IFDIR;
    if (text_equal(walk->path.data, "/dev/fd"))
        walk->last = (struct link_step){.type = S_IFLNK, .target = text_copy("../proc/self/fd")};
    return true;
}

TEST(a_caller_can_supply_the_tree_and_end_the_walk)
{
    AUTO_ERROR error = {0};
    AUTO_LINK_WALK walk = {.examine = stop_at_proc};
    assert_succeeds(link_walk(&walk, "/dev/fd/3", &error));
    assert_string_equal(walk.path.data, "/proc");
    assert_string_equal(walk.rest, "/self/fd/3");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(it_agrees_with_the_kernel),
        scratch_test(it_agrees_with_the_kernel_inside_a_root),
        scratch_test(it_agrees_with_the_kernel_beneath_a_folder),
        scratch_test(it_follows_as_many_links_as_the_kernel),
        scratch_test(options_let_it_pass_files_and_missing_names),
        cmocka_unit_test(a_caller_can_supply_the_tree_and_end_the_walk),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
