/* No name in a list of files leads out of its package. */
#include "store/unpack/file_list.h"
#include "store/util/path.h"
#include "tests/fuzz/target.h"

FUZZ_TARGET(input)
{
    AUTO_ERROR error = {0};
    AUTO_BUFFER text = {0};
    CLEANUP(file_list_free) struct file_list list = {0};
    buffer_append_slice(&text, input);
    if (!file_list_parse(&text, &list, &error))
        return;
    VECTOR_EACH (file, &list) {
        AUTO_FREE char *path = path_join("/package", file->name);
        REQUIRE(!*file->name || (path_is_normal(path) && path_is_within(path, "/package")));
    }
}
