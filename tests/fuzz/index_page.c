/* A link on a package index's page must name the file that was asked for, and not on this machine.
 */
#include "store/fetch/package_index.h"
#include "store/fetch/url.h"
#include "store/util/path.h"
#include "store/util/text.h"
#include "tests/fuzz/target.h"

FUZZ_TARGET(input)
{
    AUTO_FREE char *page = slice_copy(input);
    AUTO_FREE char *url =
        package_index_find_link(page, "https://index.test/simple/a/", "a-1+b.whl");
    if (!url)
        return;
    AUTO_FREE char *path = url_decode((struct slice){url, strcspn(url, "?")});
    REQUIRE(text_equal(path_base_name(path), "a-1+b.whl"));
    REQUIRE(!url_has_scheme(url, "file") && !strchr(url, '#'));
}
