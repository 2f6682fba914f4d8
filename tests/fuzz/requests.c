/* The input is two lines, each read as a request, a version, a constraint and a wheel's name. */
#include "src/project/requests.h"

#include "src/project/solver/pypi/supplied.h"
#include "src/project/solver/pypi/wheel_tags.h"
#include "src/project/version.h"
#include "tests/fuzz/target.h"

FUZZ_TARGET(input)
{
    struct slice top = input, bottom = SLICE("");
    slice_cut(input, '\n', &top, &bottom);
    AUTO_FREE char *first = slice_copy(top);
    AUTO_FREE char *second = slice_copy(bottom);
    for (enum registry registry = 0; registry < REGISTRY_COUNT; registry++) {
        AUTO_ERROR error = {0};
        AUTO_FREE char *name = request_name(registry, first);
        AUTO_FREE char *version = archive_version(second, name);
        REQUIRE(!request_check(registry, first, &error) || !strpbrk(first, "\r\n"));
        version_is_excluded(second, registry, request_constraint(registry, first));
    }
    REQUIRE((version_compare(first, second) < 0) == (version_compare(second, first) > 0));
    REQUIRE(!version_is_far_behind(first, first));
    wheel_rank(second, (struct wheel_target){.python = 12, .glibc = 28});
    json_decref(supplied_in_listing(second));
}
