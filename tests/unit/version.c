#include "src/project/version.h"

#include "src/project/solver/pypi/wheel_tags.h"
#include "tests/support/unit.h"

TEST(versions_are_ordered_as_python_orders_them)
{
    static const char *const ascending[] = {
        "0.9",         "0.10",   "1.dev3", "1.0a2.dev1", "1.0a2",          "1.0a10",
        "1.0b1.post2", "1.0rc1", "1.0",    "1.0+cpu",    "1.0.post1.dev2", "1.0.post1",
        "1.0.1",       "2024.1", "1!0.1",
    };
    for (size_t i = 0; i < ARRAY_LENGTH(ascending); i++) {
        assert_true(version_is_python(ascending[i]));
        for (size_t later = i + 1; later < ARRAY_LENGTH(ascending); later++)
            assert_true(version_compare(ascending[i], ascending[later]) < 0);
    }
    assert_int_equal(version_compare("v1.0.0-RC.1", "1rc1"), 0);
    assert_false(version_is_python("9e"));
}

TEST(a_constraint_excludes_only_what_it_certainly_does)
{
    static const struct {
        enum registry registry;
        const char *constraint, *inside, *outside;
    } cases[] = {
        {REGISTRY_PYPI, "[a,b] >=1.2, <2 ; os_name == 'nt'", "1.10", "2.0"},
        {REGISTRY_PYPI, "~=1.4.2", "1.4.9", "1.5"},
        {REGISTRY_PYPI, "==2.9.1", "2.9.1+cpu", "2.9.10"},
        {REGISTRY_PYPI, "!=3.0.*", "3.1", "3.0.4"},
        {REGISTRY_CONDA, "=3.1", "3.1.7", "3.12"},
        {REGISTRY_CONDA, " <2|>=3 *_cpu", "3.0", "2.5"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        assert_false(version_is_excluded(cases[i].inside, cases[i].registry, cases[i].constraint));
        assert_true(version_is_excluded(cases[i].outside, cases[i].registry, cases[i].constraint));
    }
    assert_false(version_is_excluded("9e", REGISTRY_CONDA, ">=10"));
}

TEST(free_threaded_python_takes_its_own_wheels_and_pure_ones)
{
    const struct wheel_target usual = {.python = 13, .glibc = 28};
    const struct wheel_target free_threaded = {.python = 13, .glibc = 28, .free_threaded = true};
    const char *own = "a-1-cp313-cp313t-manylinux_2_28_x86_64.whl";
    const char *stable = "a-1-cp39-abi3-manylinux2014_x86_64.whl",
               *pure = "a-1-py2.py3-none-any.whl";
    assert_true(wheel_rank(own, free_threaded) > wheel_rank(pure, free_threaded));
    assert_true(wheel_rank(pure, free_threaded) && !wheel_rank(stable, free_threaded));
    assert_true(wheel_rank(stable, usual) > wheel_rank(pure, usual) && !wheel_rank(own, usual));
    assert_false(wheel_rank("a-1-cp313-cp313-musllinux_1_2_x86_64.whl", usual));
    assert_false(wheel_rank("a-1-cp313-cp313-manylinux_2_28_aarch64.whl", usual));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(versions_are_ordered_as_python_orders_them),
        cmocka_unit_test(a_constraint_excludes_only_what_it_certainly_does),
        cmocka_unit_test(free_threaded_python_takes_its_own_wheels_and_pure_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
