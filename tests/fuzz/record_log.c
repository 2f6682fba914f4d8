/* The file `ledger`. Each line is tried as it is and behind a right checksum, which a fuzzer would
 * never guess. The records that are believed must be written and read back unchanged. */
#include "store/local/record_log.h"
#include "store/util/encoding.h"
#include "tests/fuzz/folder.h"

static void add_checksums(struct slice text, struct buffer *lines)
{
    for (struct slice line; slice_next_field(&text, '\n', &line);) {
        char checksum[BASE16_LENGTH(8) + 1];
        base16_encode(hash_of(HASH_SHA256, line).bytes, 8, checksum);
        buffer_format(lines, "\n%s\t", checksum);
        buffer_append_slice(lines, line);
    }
}

static void reprint(struct slice text, struct buffer *printed)
{
    AUTO_ERROR error = {0};
    AUTO_FUZZ_FOLDER folder = fuzz_folder_new();
    free(fuzz_folder_write(&folder, STATE_RECORD_LOG, text));
    struct store store = {.state_directory = folder.path, .at_state = folder.at};
    AUTO_PATH_INFOS infos = {0};
    REQUIRE(record_log_read(&store, &infos, &error) || error.message);
    for (size_t i = infos.count; i-- > 0;) {
        REQUIRE(store_path_is_well_formed(slice_of(infos.items[i].path)));
        record_log_format(&infos.items[i], printed);
    }
}

FUZZ_TARGET(input)
{
    AUTO_BUFFER lines = {0}, once = {0}, twice = {0};
    buffer_append_slice(&lines, input);
    add_checksums(input, &lines);
    reprint(buffer_slice(&lines), &once);
    reprint(buffer_slice(&once), &twice);
    REQUIRE(slice_equal(buffer_slice(&once), buffer_slice(&twice)));
}
