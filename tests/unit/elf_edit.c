#include "store/elf/elf_edit.h"

#include "tests/support/scratch.h"

/* Writes `contents` as the file "program", and edits that. */
static bool edit(struct slice contents, const char *interpreter, const char *rpath,
                 struct error *error)
{
    struct elf elf;
    AUTO_CLOSE int descriptor = -1;
    return (elf_open(contents, &elf) || error_set(error, "it is not an ELF file")) &&
           file_write(AT_FDCWD, "program", contents, 0755, error) &&
           file_open(AT_FDCWD, "program", O_WRONLY, &descriptor, error) &&
           elf_edit_paths(descriptor, &elf, interpreter, rpath, error);
}

/* Every edit uses up a note, and once they are gone the segment table has to move. */
TEST(a_program_still_runs_after_many_edits)
{
    AUTO_ERROR error = {0};
    for (int round = 0; round < 6; round++) {
        AUTO_BUFFER contents = {0};
        assert_succeeds(
            file_read(AT_FDCWD, round ? "program" : "/bin/true", SIZE_MAX, &contents, &error));
        struct elf elf;
        Elf64_Dyn rpath;
        assert_true(elf_open(buffer_slice(&contents), &elf));
        if (round) {
            assert_true(slice_is(elf_interpreter(&elf), "./loader"));
            assert_true(elf_find_dynamic_entry(&elf, DT_RPATH, &rpath));
            assert_true(slice_is(elf_dynamic_string(&elf, rpath.d_un.d_val), "/one:/two"));
        } else {
            AUTO_FREE char *loader = slice_copy(elf_interpreter(&elf));
            assert_succeeds(file_replace_link(AT_FDCWD, "loader", loader, &error));
        }
        assert_succeeds(edit(buffer_slice(&contents), "./loader", "/one:/two", &error));
        assert_int_equal(system("./program"), 0); /* NOLINT(cert-env33-c) */
    }
}

TEST(damaged_headers_are_edited_or_refused)
{
    enum { HEADERS = 1024 };
    AUTO_ERROR error = {0};
    AUTO_BUFFER original = {0};
    assert_succeeds(file_read(AT_FDCWD, "/bin/true", SIZE_MAX, &original, &error));
    uint64_t seed = 1;
    unsigned refused = 0, rounds = 500;
    for (unsigned round = 0; round < rounds; round++) {
        AUTO_BUFFER damaged = {0};
        buffer_append_slice(&damaged, buffer_slice(&original));
        for (int i = 0; i < 8; i++)
            damaged.data[random_below(&seed, HEADERS)] = (char)random_next(&seed);
        refused += !edit(buffer_slice(&damaged), round % 2 ? "/loader" : NULL, "/lib", &error);
    }
    assert_in_range(refused, 1, rounds - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_program_still_runs_after_many_edits),
        scratch_test(damaged_headers_are_edited_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
