/* Each case is a shell script, run once with N=1 in one folder and once with N=2 in another. */
#include "store/explain/output_diff.h"

#include "store/util/process.h"
#include "store/util/text.h"
#include "tests/support/scratch.h"

static char *explain(const char *script)
{
    AUTO_ERROR error = {0};
    AUTO_BUFFER ignored = {0};
    AUTO_FREE char *both =
        text_format("set -e; rm -rf 1 2; pick() { shift $((N - 1)); printf '%%s\\n' \"$1\"; }\n"
                    "for N in 1 2; do mkdir $N; (cd $N; %s); done",
                    script);
    const char *arguments[] = {"sh", "-c", both, NULL};
    assert_succeeds(process_capture((struct process){.arguments = arguments}, &ignored, &error));
    struct buffer report = {0};
    assert_succeeds(difference_explain("1", "2", &report, &error));
    return buffer_take(&report);
}

static void expect(const char *script, const char *place, const char *cause)
{
    AUTO_FREE char *report = explain(script);
    if (!strstr(report, place) || !strstr(report, cause))
        fail_msg("expected '%s' and '%s' for `%s`, but got:\n%s", place, cause, script, report);
}

TEST(equal_trees_have_no_report)
{
    AUTO_FREE char *report = explain("mkdir d; echo a >d/f; ln -s d l; : >e; touch -d @$N d/f");
    assert_string_equal(report, "");
}

TEST(times_in_text)
{
    expect("echo x >f; date -d @$((1700000000 + N)) >>f", "f: differs in line 2", "a time");
    expect("date -d @$((1700000000 + N * 86400)) >f", "f:", "a time");
    expect("date -R -d @$((1700000000 + N * 86400)) >f", "f:", "a time");
    expect("echo built on $(pick 2024-05-01 2024-05-02) >f", "2024-05-02", "a time");
    expect("echo stamp=170000000$N >f", "f:", "a time");
    expect("echo 170000000${N}123456789 >f", "f:", "a time");
}

TEST(time_in_binary_data)
{
    expect("printf \"\\\\0\\\\0\\\\0\\\\0\\\\$N\\\\361\\\\123\\\\145\" >f", "byte 4", "a time");
}

TEST(names_numbers_and_randomness)
{
    expect("echo /build/tmp.$(pick aB3dEf Zk91Qp)/x.o >f", "f:", "a temporary name");
    expect("touch cache-$(pick aB3dEf Zk91Qp)", "another name", "a temporary name");
    expect("ln -s /tmp/$(pick aB3dEf Zk91Qp) l", "l: links", "a temporary name");
    expect("echo make -j$N >f", "f:", "the number of cores;");
    expect("echo pid 4$N >f", "f:", "a process id");
    expect("echo $N | md5sum >f", "f:", "a random value");
}

TEST(orders)
{
    expect("pick 'a.c b.c lib.c' 'lib.c a.c b.c' | tr ' ' '\\n' >f", "f:", "an order");
    expect("echo a >a; echo b >b; ar rcD x.a $(pick 'a b' 'b a')", "x.a: has another", "an order");
}

TEST(kinds_and_missing_entries)
{
    expect("touch f; chmod $(pick 644 755) f", "f: is first a plain file", "then an executable");
    expect("mkdir d; touch $(pick d/a 'd/a d/b')", "d: only the second", "entry b");
}

TEST(times_in_archives)
{
    expect("echo a >a; touch -d @$N a; ar rcU x.a a", "x.a: records another time for member a",
           "ar -D");
    expect("echo a >a; touch -d @$N a; tar czf x.tgz a", "x.tgz: records another time", "--mtime");
    expect("echo a >a; touch -d @$N a; gzip a", "a.gz: records another time", "gzip -n");
}

TEST(section_of_a_member_of_an_archive)
{
    expect("echo \"char *f(void) { return \\\"at 12:00:0$N\\\"; }\" >x.c; cc -c x.c; "
           "mkdir lib; ar rcD lib/x.a x.o; rm x.c x.o",
           "lib/x.a, member x.o, section .rodata:", "a time");
}

TEST(the_telling_section_is_chosen_over_the_build_id)
{
    expect("echo 'int main(void) { return 0; }' >tmpxft_0000001${N}_x.c; cc -Wl,--build-id -o p "
           "*.c; rm *.c",
           "p, section .strtab:", "nvcc");
}

TEST(a_long_report_is_cut_short)
{
    expect("for i in $(seq 100); do echo $N >f$i; done", "f1:", "and 88 more");
}

TEST(damaged_files_are_still_explained)
{
    AUTO_ERROR error = {0};
    AUTO_BUFFER program = {0};
    assert_succeeds(file_read(AT_FDCWD, "/bin/true", SIZE_MAX, &program, &error));
    assert_succeeds(file_write(AT_FDCWD, "first", buffer_slice(&program), 0644, &error));
    uint64_t seed = 1;
    for (int round = 0; round < 150; round++) {
        AUTO_BUFFER damaged = {0};
        AUTO_BUFFER report = {0};
        buffer_append_slice(&damaged, buffer_slice(&program));
        size_t offset =
            round % 2 ? random_below(&seed, 64) : damaged.length - 1 - random_below(&seed, 2000);
        damaged.data[offset] ^= (char)(1 + random_below(&seed, 255));
        if (round % 5 == 0)
            buffer_truncate(&damaged, random_below(&seed, damaged.length));
        assert_succeeds(file_write(AT_FDCWD, "second", buffer_slice(&damaged), 0644, &error));
        assert_succeeds(difference_explain("first", "second", &report, &error));
        assert_non_null(strstr(buffer_text(&report), "differs"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(equal_trees_have_no_report),
        scratch_test(times_in_text),
        scratch_test(time_in_binary_data),
        scratch_test(names_numbers_and_randomness),
        scratch_test(orders),
        scratch_test(kinds_and_missing_entries),
        scratch_test(times_in_archives),
        scratch_test(section_of_a_member_of_an_archive),
        scratch_test(the_telling_section_is_chosen_over_the_build_id),
        scratch_test(a_long_report_is_cut_short),
        scratch_test(damaged_files_are_still_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
