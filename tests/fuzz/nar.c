/* An archive may create nothing beside its tree, and one that unpacks must be the only archive of
 * that tree. It arrives in pieces of changing size. */
#include "store/format/nar.h"
#include "tests/fuzz/folder.h"

static bool unpack(int at, struct slice rest)
{
    AUTO_ERROR error = {0};
    AUTO_NAR_UNPACKER *unpacker = nar_unpacker_new(at, "tree");
    for (size_t piece = 1; rest.length; piece = piece * 3 + 1) {
        size_t length = piece < rest.length ? piece : rest.length;
        if (!sink_write(nar_unpacker_sink(unpacker), rest.data, length, &error))
            return false;
        rest = (struct slice){rest.data + length, rest.length - length};
    }
    return nar_unpacker_finish(unpacker, &error);
}

FUZZ_TARGET(input)
{
    AUTO_ERROR error = {0};
    AUTO_FUZZ_FOLDER folder = fuzz_folder_new();
    if (unpack(folder.at, input)) {
        AUTO_BUFFER again = {0};
        struct buffer_sink sink = buffer_sink(&again, SIZE_MAX);
        REQUIRE(nar_write(folder.at, "tree", NULL, &sink.sink, &error));
        REQUIRE(slice_equal(buffer_slice(&again), input));
    }
    REQUIRE(tree_remove(folder.at, "tree", &error) && rmdir(folder.path) == 0);
}
