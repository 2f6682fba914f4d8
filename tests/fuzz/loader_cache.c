/* A path found in ld.so.cache must be text of the file. */
#include "store/elf/loader_cache.h"
#include "store/util/memory.h"
#include "tests/fuzz/target.h"

FUZZ_TARGET(input)
{
    AUTO_FREE char *path = loader_cache_search(input, "libcuda.so.1");
    REQUIRE(!path || (*path && memmem(input.data, input.length, path, strlen(path))));
}
