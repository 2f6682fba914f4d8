/* The input is read as a PKG-INFO and as a requires.txt. Each requirement must be one line. */
#include "src/project/solver/pypi/core_metadata.h"

#include "tests/fuzz/target.h"

static void check(struct slice headers, struct slice listed)
{
    AUTO_JSON *item = json_object();
    core_metadata_parse(headers, listed, item);
    JSON_EACH (requirement, json_object_get(item, "requires-dist"))
        REQUIRE(!strchr(json_string_value(requirement), '\n'));
}

FUZZ_TARGET(input)
{
    check(input, SLICE(""));
    check(SLICE(""), input);
}
