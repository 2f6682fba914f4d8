#include "src/cli/configuration.h"

#include "src/output/terminal.h"
#include "tests/support/unit.h"

struct listener {
    struct reporter reporter;
    struct buffer heard;
};

static void hear(struct reporter *reporter, enum report_level level, const char *text)
{
    assert_int_equal(level, REPORT_WARNING);
    buffer_append_text(&CONTAINER_OF(reporter, struct listener, reporter)->heard, text);
}

static void settings_free(struct settings *settings)
{
    flags_release(all_settings, settings);
}
#define AUTO_SETTINGS CLEANUP(settings_free) struct settings

TEST(files_as_people_save_them_mean_the_same)
{
    static const char *const variants[] = {
        "verbose = true\nstore = /a b/#1\nsubstituters = x\nextra-substituters = y z\n",
        "\xef\xbb\xbfverbose = true\r\nstore = /a b/#1\r\nsubstituters = x y z\r\n",
        "\n\n  # note\nVERBOSE=Yes\n\tStore\t=\t\"/a b/#1\"  # note\n\nSubstituters = x  y\tz",
        "verbose = 1\nstore = '/a b/#1'\nsubstituters = w\nsubstituters = x y\nextra_substituters "
        "= z",
    };
    for (size_t i = 0; i < ARRAY_LENGTH(variants); i++) {
        AUTO_ERROR error = {0};
        AUTO_SETTINGS settings = {0};
        assert_succeeds(configuration_parse(&settings, slice_of(variants[i]), "f", NULL, &error));
        AUTO_FREE char *substituters = strings_join(&settings.cache.substituters, ",");
        assert_true(settings.progress.verbose);
        assert_string_equal(settings.store.root, "/a b/#1");
        assert_string_equal(substituters, "x,y,z");
    }
}

TEST(faults_name_their_place_and_cause)
{
    AUTO_ERROR error = {0};
    AUTO_SETTINGS settings = {0};
    assert_fails_with(configuration_parse(&settings, SLICE("\nquiet = maybe"), "f", NULL, &error),
                      "f:2: quiet: expected true or false");
    assert_fails_with(configuration_parse(&settings, SLICE("[section]"), "f", NULL, &error),
                      "f:1: expected 'name = value'");
    assert_fails_with(configuration_parse(&settings, SLICE("\xff\xfeq\0u\0"), "f", NULL, &error),
                      "UTF-16");
    assert_fails_with(
        configuration_parse(&settings, SLICE("store = a\rquiet = 1\r"), "f", NULL, &error),
        "CR alone");
    assert_fails_with(configuration_parse(&settings, SLICE("# a\rquiet = 1\r"), "f", NULL, &error),
                      "CR alone");
}

TEST(an_unknown_setting_is_a_warning_with_a_suggestion)
{
    AUTO_ERROR error = {0};
    AUTO_SETTINGS settings = {0};
    struct listener listener = {.reporter.message = hear};
    assert_succeeds(
        configuration_parse(&settings, SLICE("verbsoe = true"), "f", &listener.reporter, &error));
    assert_string_equal(buffer_text(&listener.heard),
                        "f:1: unknown setting 'verbsoe'; did you mean 'verbose'?");
    buffer_free(&listener.heard);
}

static bool read_value(enum flag_type type, const char *text, uint64_t *value, struct error *error)
{
    struct flag flag = {.type = type};
    return flag_apply((struct flag_use){.flag = &flag, .field = value}, &text, error);
}

TEST(sizes_and_durations)
{
    AUTO_ERROR error = {0};
    uint64_t value = 0;
    assert_succeeds(read_value(FLAG_SIZE, "20 GiB", &value, &error));
    assert_int_equal(value, 20ULL << 30);
    assert_succeeds(read_value(FLAG_SIZE, "3k", &value, &error));
    assert_int_equal(value, 3072);
    assert_succeeds(read_value(FLAG_DURATION, "30d", &value, &error));
    assert_int_equal(value, 30 * 86400);
    assert_fails_with(read_value(FLAG_SIZE, "99999999999T", &value, &error), "expected a size");
    assert_fails_with(read_value(FLAG_DURATION, "-1", &value, &error), "expected seconds");
    assert_fails_with(read_value(FLAG_DURATION, "", &value, &error), "expected seconds");
}

TEST(foreign_text_cannot_command_the_terminal)
{
    AUTO_BUFFER shown = {0};
    terminal_append_printable(
        &shown, SLICE("a\x1b[2J\x1b[1;31mb\x1b]0;title\a\rc\x1b]52;c;eA==\x1b\\d\x1b"), SIZE_MAX);
    assert_string_equal(shown.data, "abcd");
    buffer_truncate(&shown, 0);
    terminal_append_printable(&shown, SLICE("\xc3\xa9\xc3\xa9\xc3\xa9"), 2);
    assert_string_equal(shown.data, "\xc3\xa9\xc3\xa9");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_as_people_save_them_mean_the_same),
        cmocka_unit_test(faults_name_their_place_and_cause),
        cmocka_unit_test(an_unknown_setting_is_a_warning_with_a_suggestion),
        cmocka_unit_test(sizes_and_durations),
        cmocka_unit_test(foreign_text_cannot_command_the_terminal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
