/* Whatever a script holds, each alternative is pairs of absolute paths. */
#include "store/link/debian_alternatives.h"
#include "tests/fuzz/target.h"

FUZZ_TARGET(input)
{
    CLEANUP(alternatives_free) struct alternatives alternatives = {0};
    alternatives_parse(input, &alternatives);
    VECTOR_EACH (alternative, &alternatives) {
        REQUIRE(alternative->links.count >= 2 && alternative->links.count % 2 == 0);
        VECTOR_EACH (path, &alternative->links)
            REQUIRE(**path == '/');
    }
}
