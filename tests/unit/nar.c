/* NAR archives, the confined writer and the reference scanner. */
#include "store/format/nar.h"

#include <endian.h>

#include "store/format/scanner.h"
#include "store/format/tree_writer.h"
#include "store/util/threaded_sink.h"
#include "tests/support/store.h"

/* Words between spaces; "_" is the empty one, and "~" stands for NUL. */
static void spell(const char *words, struct buffer *archive)
{
    struct slice rest = slice_of(words);
    for (struct slice word; slice_next_word(&rest, &word);) {
        size_t length = slice_is(word, "_") ? 0 : word.length;
        uint64_t encoded = htole64(length);
        buffer_append(archive, &encoded, sizeof encoded);
        for (size_t i = 0; i < length + -length % 8; i++)
            buffer_append_char(archive, i < length && word.data[i] != '~' ? word.data[i] : '\0');
    }
}

static bool unpack(struct slice archive, size_t piece, const char *name, struct error *error)
{
    AUTO_NAR_UNPACKER *unpacker = nar_unpacker_new(AT_FDCWD, name);
    for (size_t at = 0; at < archive.length; at += piece) {
        size_t left = archive.length - at;
        if (!sink_write(nar_unpacker_sink(unpacker), archive.data + at, left < piece ? left : piece,
                        error))
            return false;
    }
    return nar_unpacker_finish(unpacker, error);
}

static void assert_archives_to(const char *name, struct slice expected)
{
    AUTO_ERROR error = {0};
    AUTO_BUFFER archive = {0};
    struct buffer_sink sink = buffer_sink(&archive, SIZE_MAX);
    assert_succeeds(nar_write(AT_FDCWD, name, NULL, &sink.sink, &error));
    assert_true(slice_equal(buffer_slice(&archive), expected));
}

#define DIRECTORY(entries) " ( type directory " entries " ) "
#define ENTRY(name, node) " entry ( name " name " node " node " ) "
#define PLAIN " ( type regular contents hello ) "
#define LINK(target) " ( type symlink target " target " ) "

static const char sample[] = NAR_MAGIC DIRECTORY(
    ENTRY("B", PLAIN) ENTRY("a", DIRECTORY(ENTRY("empty", DIRECTORY("")) ENTRY("up", LINK("../B"))))
        ENTRY("a-b", " ( type regular executable _ contents _ ) "));

TEST(an_archive_survives_a_round_trip_in_pieces_of_any_size)
{
    AUTO_ERROR error = {0};
    AUTO_BUFFER archive = {0};
    spell(sample, &archive);
    for (size_t piece = 1; piece < 20; piece++) {
        AUTO_FREE char *name = text_format("tree-%zu", piece);
        assert_succeeds(unpack(buffer_slice(&archive), piece, name, &error));
        assert_archives_to(name, buffer_slice(&archive));
    }
}

/* Where letter case is ignored, "A" and "a" would merge into a tree that has another hash. */
TEST(a_directory_of_an_archive_never_merges_with_another)
{
    AUTO_ERROR error = {0};
    AUTO_BUFFER archive = {0};
    spell(NAR_MAGIC DIRECTORY(ENTRY("file", PLAIN)), &archive);
    assert_succeeds(directory_create(AT_FDCWD, "taken", 0755, &error));
    assert_false(unpack(buffer_slice(&archive), archive.length, "taken", &error));
    assert_false(file_exists(AT_FDCWD, "taken/file"));
}

TEST(malformed_archives_are_refused)
{
    static const char *const cases[][2] = {
        {"nix-archive-2" PLAIN, "not a NAR"},
        {NAR_MAGIC PLAIN "more", "follows the end"},
        {NAR_MAGIC " ( type regular", "cut short"},
        {NAR_MAGIC " ( type fifo )", "unknown type"},
        {NAR_MAGIC DIRECTORY(ENTRY("..", PLAIN)), "'..'"},
        {NAR_MAGIC DIRECTORY(ENTRY("_", PLAIN)), "empty"},
        {NAR_MAGIC DIRECTORY(ENTRY("a/b", PLAIN)), "slash"},
        {NAR_MAGIC DIRECTORY(ENTRY("a~b", PLAIN)), "NUL"},
        {NAR_MAGIC DIRECTORY(ENTRY("b", PLAIN) ENTRY("a", PLAIN)), "out of order"},
        {NAR_MAGIC DIRECTORY(ENTRY("a", LINK("..")) ENTRY("a", DIRECTORY(ENTRY("out", PLAIN)))),
         "repeated"},
        {NAR_MAGIC LINK("a~b"), "NUL"},
    };
    AUTO_ERROR error = {0};
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        AUTO_BUFFER archive = {0};
        spell(cases[i][0], &archive);
        assert_fails_with(unpack(buffer_slice(&archive), 64, "tree", &error), cases[i][1]);
        assert_succeeds(tree_remove(AT_FDCWD, "tree", &error));
    }
    assert_false(file_exists(AT_FDCWD, "out"));

    AUTO_BUFFER deep = {0};
    spell(NAR_MAGIC, &deep);
    for (int level = 0; level < 2 * TREE_DEPTH_LIMIT; level++)
        spell("( type directory entry ( name d node", &deep);
    assert_fails_with(unpack(buffer_slice(&deep), 64, "tree", &error), "directories deep");
}

/* So no two archives that are accepted give the same tree. */
TEST(a_changed_archive_is_refused_or_canonical)
{
    AUTO_ERROR error = {0};
    uint64_t seed = 1;
    unsigned accepted = 0;
    for (int round = 0; round < 500; round++) {
        AUTO_BUFFER archive = {0};
        spell(sample, &archive);
        archive.data[random_below(&seed, archive.length)] = (char)random_next(&seed);
        if (unpack(buffer_slice(&archive), 1 + random_below(&seed, 64), "tree", &error)) {
            assert_archives_to("tree", buffer_slice(&archive));
            accepted++;
        }
        assert_succeeds(tree_remove(AT_FDCWD, "tree", &error));
    }
    assert_in_range(accepted, 1, 100);
}

TEST(the_writer_stays_below_its_root)
{
    AUTO_ERROR error = {0};
    assert_int_equal(mkdir("outside", 0755), 0);
    assert_succeeds(file_write(AT_FDCWD, "outside/kept", SLICE("kept"), 0644, &error));
    for (enum tree_conflict conflict = TREE_REFUSE; conflict <= TREE_KEEP_LAST; conflict++) {
        AUTO_TREE_WRITER *writer = tree_writer_new(AT_FDCWD, "tree", conflict);
        struct slice text = SLICE("changed");
        assert_succeeds(tree_writer_link(writer, "folder", "../outside", &error));
        assert_succeeds(tree_writer_link(writer, "file", "../outside/kept", &error));
        assert_fails_with(tree_writer_file(writer, "../outside/new", false, text, &error), "'..'");
        assert_fails_with(tree_writer_file(writer, "/new", false, text, &error), "absolute");
        assert_fails_with(tree_writer_file(writer, "folder/new", false, text, &error), "a link");
        assert_fails_with(tree_writer_directory(writer, "folder/new", &error), "a link");
        assert_fails_with(tree_writer_hard_link(writer, "hard", "folder/kept", &error), "a link");
        assert_fails_with(tree_writer_hard_link(writer, "hard", "../outside/kept", &error), "'..'");
        assert_int_equal(tree_writer_file(writer, "file", false, text, &error),
                         conflict != TREE_REFUSE);
        AUTO_FREE char *long_name = text_format("%*s", TREE_NAME_LIMIT + 1, "");
        assert_fails_with(tree_writer_directory(writer, long_name, &error), "more than 255 bytes");
        assert_succeeds(tree_remove(AT_FDCWD, "tree", &error));
    }
    AUTO_STRINGS names = {0};
    AUTO_BUFFER kept = {0};
    assert_succeeds(directory_list(AT_FDCWD, "outside", &names, &error));
    assert_succeeds(file_read(AT_FDCWD, "outside/kept", 100, &kept, &error));
    assert_int_equal(names.count, 1);
    assert_string_equal(kept.data, "kept");
}

TEST(the_scanner_agrees_with_a_plain_search)
{
    AUTO_ERROR error = {0};
    AUTO_STRINGS candidates = {0};
    for (char name[] = "a"; name[0] < 'i'; name[0]++)
        strings_add(&candidates, test_path(name).text);
    uint64_t seed = 2;
    size_t total = 0;
    for (int round = 0; round < 2000; round++) {
        AUTO_BUFFER text = {0};
        for (size_t parts = 1 + random_below(&seed, 6); parts > 0; parts--) {
            struct slice digest = store_path_digest(candidates.items[random_below(&seed, 8)]);
            buffer_append(&text, digest.data, digest.length - random_below(&seed, 2));
            buffer_append(&text, "0z/\0e", random_below(&seed, 6));
        }
        AUTO_SCANNER *scanner = scanner_new(&candidates);
        for (size_t at = 0, piece = 0; at < text.length; at += piece) {
            piece = random_below(&seed, 50) % (text.length - at + 1);
            assert_succeeds(sink_write(scanner_sink(scanner), text.data + at, piece, &error));
        }
        AUTO_STRINGS found = {0};
        scanner_collect(scanner, &found);
        total += found.count;
        VECTOR_EACH (path, &candidates)
            assert_int_equal(strings_set_has(&found, *path),
                             memmem(text.data, text.length, store_path_digest(*path).data,
                                    STORE_DIGEST_LENGTH) != NULL);
    }
    assert_true(total > 1000);
}

static bool relay_numbers(struct sink *output, struct hasher *expected, struct error *error)
{
    AUTO_THREADED_SINK *relay = threaded_sink_new(output);
    uint64_t block[1000];
    for (uint64_t seed = 3; expected->length < 12 << 20;) {
        size_t count = random_below(&seed, ARRAY_LENGTH(block));
        for (size_t i = 0; i < count; i++)
            block[i] = random_next(&seed);
        hasher_add(expected, block, count * sizeof *block);
        if (!sink_write(threaded_sink_input(relay), block, count * sizeof *block, error))
            return false;
    }
    return threaded_sink_finish(relay, error);
}

TEST(a_threaded_sink_passes_on_bytes_and_failures)
{
    AUTO_ERROR error = {0};
    struct hasher sent = hasher_start(HASH_SHA256);
    struct hasher received = hasher_start(HASH_SHA256);
    assert_succeeds(relay_numbers(&received.sink, &sent, &error));
    struct hash expected = hasher_finish(&sent);
    struct hash actual = hasher_finish(&received);
    assert_true(hash_equal(&expected, &actual));

    AUTO_BUFFER buffer = {0};
    struct buffer_sink limited = buffer_sink(&buffer, 6 << 20);
    sent = hasher_start(HASH_SHA256);
    assert_false(relay_numbers(&limited.sink, &sent, &error));
    assert_non_null(error.message);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(an_archive_survives_a_round_trip_in_pieces_of_any_size),
        scratch_test(a_directory_of_an_archive_never_merges_with_another),
        scratch_test(malformed_archives_are_refused),
        scratch_test(a_changed_archive_is_refused_or_canonical),
        scratch_test(the_writer_stays_below_its_root),
        cmocka_unit_test(the_scanner_agrees_with_a_plain_search),
        cmocka_unit_test(a_threaded_sink_passes_on_bytes_and_failures),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
