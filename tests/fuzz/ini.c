/* Each entry is trimmed, borrowed from the text, and uses some of it up. */
#include "store/util/ini.h"
#include "tests/fuzz/target.h"

FUZZ_TARGET(input)
{
    size_t left = input.length;
    for (struct ini_reader entry = {.rest = input}; ini_next(&entry); left = entry.rest.length) {
        REQUIRE(entry.rest.length < left);
        REQUIRE(lies_within(entry.section, input) && lies_within(entry.key, input) &&
                lies_within(entry.value, input));
        REQUIRE(!memchr(entry.key.data, '\n', entry.key.length));
        REQUIRE(slice_equal(entry.value, slice_trim(entry.value)));
    }
}
