/* How archives travel: as deltas, and as frames that are decoded side by side. */
#include <sys/param.h>

#include "store/cache/archive_decoder.h"
#include "store/cache/delta/decoder.h"
#include "store/cache/delta/encoder.h"
#include "store/cache/zstd_frames.h"
#include "store/util/hash_pair.h"
#include "tests/support/store.h"

static void append_noise(struct buffer *buffer, size_t length, uint64_t *seed)
{
    for (size_t done = 0; done < length; done += sizeof(uint64_t))
        buffer_append(buffer, &(uint64_t){random_next(seed)}, MIN(length - done, sizeof(uint64_t)));
}

static bool write_in_pieces(struct sink *sink, struct slice bytes, uint64_t *seed,
                            struct error *error)
{
    for (size_t done = 0, piece; done < bytes.length; done += piece) {
        piece = 1 + random_below(seed, (size_t)1 << random_below(seed, 20));
        piece = MIN(piece, bytes.length - done);
        if (!sink_write(sink, bytes.data + done, piece, error))
            return false;
    }
    return true;
}

/* A tree of files of up to that size, some of them empty. Fills in its archive and its outline. */
static void make_base(size_t size, uint64_t *seed, struct buffer *archive,
                      struct nar_outline *outline)
{
    AUTO_ERROR error = {0};
    assert_succeeds(tree_remove(AT_FDCWD, "base", &error) &&
                    directory_create(AT_FDCWD, "base/inner", 0755, &error));
    for (size_t i = 0; i < 12; i++) {
        AUTO_BUFFER contents = {0};
        append_noise(&contents, i % 4 ? random_below(seed, size) : 0, seed);
        AUTO_FREE char *name = text_format("base/%s%zu", i % 3 ? "inner/" : "", i);
        assert_succeeds(file_write(AT_FDCWD, name, buffer_slice(&contents), 0644, &error));
    }
    struct buffer_sink sink = buffer_sink(archive, SIZE_MAX);
    assert_succeeds(nar_write(AT_FDCWD, "base", NULL, &sink.sink, &error) &&
                    nar_outline_make("base", outline, &error));
}

TEST(an_outline_reads_any_range_of_the_archive)
{
    AUTO_ERROR error = {0};
    AUTO_BUFFER archive = {0};
    AUTO_NAR_OUTLINE outline = {0};
    uint64_t seed = 1;
    make_base(300, &seed, &archive, &outline);
    assert_int_equal(outline.size, archive.length);
    AUTO_NAR_READER reader = {.outline = &outline};
    char got[1000];
    for (size_t start = 0; start < archive.length; start++) {
        size_t length = random_below(&seed, MIN(sizeof got, archive.length - start)) + 1;
        assert_succeeds(nar_reader_read(&reader, start, got, length, &error));
        assert_memory_equal(got, archive.data + start, length);
    }
    assert_fails_with(nar_reader_read(&reader, archive.length, got, 1, &error), "outside");
}

/* Pieces of the base in another order, some with scattered changes, between new bytes. Returns how
 * many bytes are new or changed. */
static size_t edit(struct slice base, uint64_t *seed, struct buffer *target)
{
    size_t fresh = 0;
    while (target->length < base.length) {
        size_t start = random_below(seed, base.length), first = target->length;
        size_t length = random_below(seed, base.length / 4), step = 200 + random_below(seed, 2000);
        buffer_append(target, base.data + start, MIN(length, base.length - start));
        for (size_t at = first + step; at < target->length; at += step, fresh++)
            target->data[at]++;
        length = random_below(seed, 100);
        append_noise(target, length, seed);
        fresh += length;
    }
    return fresh;
}

TEST(a_delta_gives_the_target_and_costs_little_more_than_the_changes)
{
    AUTO_ERROR error = {0};
    for (uint64_t round = 0; round < 40; round++) {
        AUTO_BUFFER base = {0}, target = {0}, delta = {0}, again = {0};
        AUTO_NAR_OUTLINE outline = {0};
        uint64_t seed = round;
        make_base(round ? round * 2000 : 2 << 20, &seed, &base, &outline);
        size_t fresh = edit(buffer_slice(&base), &seed, &target);

        struct buffer_sink made = buffer_sink(&delta, SIZE_MAX);
        AUTO_DELTA_ENCODER *encoder = NULL;
        assert_succeeds(
            delta_encoder_new(&outline, &made.sink, &encoder, &error) &&
            write_in_pieces(delta_encoder_sink(encoder), buffer_slice(&target), &seed, &error) &&
            delta_encoder_finish(encoder, &error));
        assert_in_range(delta.length, 1, 3 * fresh + base.length / 50 + 500);

        struct buffer_sink applied = buffer_sink(&again, SIZE_MAX);
        AUTO_DELTA_DECODER *decoder = delta_decoder_new(&outline, &applied.sink, NULL);
        assert_succeeds(
            write_in_pieces(delta_decoder_sink(decoder), buffer_slice(&delta), &seed, &error) &&
            delta_decoder_finish(decoder, &error));
        assert_true(slice_equal(buffer_slice(&again), buffer_slice(&target)));
    }
}

static bool decode(struct slice packed, struct slice expected, size_t room, struct error *error)
{
    AUTO_BUFFER first = {0}, second = {0};
    struct buffer_sink stages[] = {buffer_sink(&first, SIZE_MAX), buffer_sink(&second, room)};
    AUTO_ARCHIVE_DECODER *decoder = NULL;
    uint64_t seed = packed.length;
    if (!archive_decoder_new(COMPRESSION_ZSTD, expected.length, &stages[0].sink, &stages[1].sink,
                             &decoder, error) ||
        !write_in_pieces(archive_decoder_sink(decoder), packed, &seed, error) ||
        !archive_decoder_finish(decoder, error))
        return false;
    assert_true(slice_equal(buffer_slice(&first), expected));
    assert_true(slice_equal(buffer_slice(&second), expected));
    return true;
}

TEST(frames_and_streams_in_any_mixture_keep_their_order)
{
    AUTO_ERROR error = {0};
    AUTO_BUFFER plain = {0}, packed = {0};
    struct buffer_sink output = buffer_sink(&packed, SIZE_MAX);
    struct compression_options options = {COMPRESSION_ZSTD, .level = 1};
    uint64_t seed = 7;
    for (size_t part = 0; part < 5; part++) {
        size_t start = plain.length, size = part % 2 ? 1500000 : ZSTD_FRAME_SIZE + 2000000;
        while (plain.length < start + size) {
            append_noise(&plain, 100, &seed);
            buffer_format(&plain, "%5000zu", plain.length);
        }
        AUTO_FRAME_POOL *frames = zstd_frames_new(&options.level, &output.sink);
        AUTO_CODEC *stream = NULL;
        assert_succeeds(codec_compressor(options, &output.sink, &stream, &error) &&
                        sink_write(part % 2 ? codec_sink(stream) : frame_pool_sink(frames),
                                   plain.data + start, plain.length - start, &error));
        assert_succeeds(part % 2 ? codec_finish(stream, &error)
                                 : frame_pool_finish(frames, &error));
    }
    struct slice whole = buffer_slice(&packed), expected = buffer_slice(&plain);
    assert_succeeds(decode(whole, expected, SIZE_MAX, &error));
    assert_fails_with(decode(whole, expected, 10 << 20, &error), "larger than the limit");
    whole.length--;
    assert_fails_with(decode(whole, expected, SIZE_MAX, &error), "ends early");
}

TEST(hashing_two_streams_at_once_gives_each_its_own_hash)
{
    for (uint64_t seed = 0, round = 0; round < 300; round++) {
        AUTO_BUFFER noise = {0};
        append_noise(&noise, 2000, &seed);
        struct hasher one = hasher_start(HASH_SHA256), two = one;
        size_t heads[] = {random_below(&seed, 200), random_below(&seed, 200)}, length = round * 2;
        hasher_add(&one, noise.data, heads[0]);
        hasher_add(&two, noise.data + 1000, heads[1]);
        hasher_add_pair((struct hasher *[]){&one, &two},
                        (const char *[]){noise.data + heads[0], noise.data + 1000 + heads[1]},
                        length);
        struct hash got[] = {hasher_finish(&one), hasher_finish(&two)};
        for (size_t i = 0; i < 2; i++) {
            struct slice stream = {noise.data + 1000 * i, heads[i] + length};
            struct hash expected = hash_of(HASH_SHA256, stream);
            assert_true(hash_equal(&got[i], &expected));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(an_outline_reads_any_range_of_the_archive),
        scratch_test(a_delta_gives_the_target_and_costs_little_more_than_the_changes),
        cmocka_unit_test(frames_and_streams_in_any_mixture_keep_their_order),
        cmocka_unit_test(hashing_two_streams_at_once_gives_each_its_own_hash),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
