/* A package index's page, in JSON or HTML, must lead to no file of this machine. */
#include "store/fetch/package_index.h"
#include "store/fetch/url.h"
#include "tests/fuzz/target.h"

FUZZ_TARGET(input)
{
    AUTO_JSON *files = package_index_parse(input, "https://index.test/simple/a/");
    JSON_EACH_MEMBER (name, file, files) {
        const char *url = json_text_at(file, "url");
        REQUIRE(url && !url_has_scheme(url, "file") && !strchr(url, '#'));
    }
}
