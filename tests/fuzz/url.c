/* URLs, and the addresses of caches and clusters. No password may show in a message. */
#include "store/fetch/url.h"
#include "store/cache/address.h"
#include "store/slurm/address.h"
#include "store/util/text.h"
#include "tests/fuzz/target.h"

static void check_encoding(const char *text)
{
    AUTO_BUFFER encoded = {0};
    url_append_encoded(&encoded, slice_of(text), "/");
    AUTO_FREE char *decoded = url_decode(buffer_slice(&encoded));
    REQUIRE(text_equal(decoded, text));
}

static void check_link(const char *text)
{
    struct url_parts parts;
    AUTO_FREE char *url = url_resolve("https://host.test/a/b?c", slice_of(text));
    REQUIRE(url_split(url, &parts));
    REQUIRE(strstr(text, "//") || slice_is(parts.authority, "host.test"));
}

static void check_password(const char *text)
{
    AUTO_FREE char *url = text_format("https://ada:%shunter2@host.test/a", text);
    AUTO_FREE char *shown = url_redact(url);
    REQUIRE(!strstr(shown, "hunter2"));
}

static void check_addresses(const char *text)
{
    AUTO_ERROR cache_error = {0}, cluster_error = {0};
    CLEANUP(cache_address_free) struct cache_address cache = {0};
    REQUIRE(cache_address_parse(text, NULL, &cache, &cache_error) ? cache.location && cache.shown
                                                                  : cache_error.message != NULL);
    CLEANUP(slurm_address_free) struct slurm_address cluster = {0};
    REQUIRE(slurm_address_parse(text, &cluster, &cluster_error) || cluster_error.message);
    VECTOR_EACH (option, &cluster.options)
        REQUIRE(text_starts_with(*option, "--"));
}

FUZZ_TARGET(input)
{
    AUTO_FREE char *text = slice_copy(input);
    check_encoding(text);
    check_link(text);
    check_addresses(text);
    /* "ada:123/" is a host and a port, and nothing can tell that a password was meant. */
    if (!strchr("/?#", text[strspn(text, "0123456789")]))
        check_password(text);
}
