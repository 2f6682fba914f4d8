/* Hashes, content addresses, keys and store paths. What parses must survive printing. */
#include "store/cache/key.h"
#include "store/format/content_address.h"
#include "store/format/derived_path.h"
#include "tests/fuzz/target.h"

static void check_hash(struct slice input)
{
    AUTO_ERROR error = {0};
    struct hash hash, again;
    if (hash_parse(input, HASH_UNKNOWN, &hash, &error))
        REQUIRE(
            hash_parse(slice_of(hash_text(&hash, HASH_SRI).text), HASH_UNKNOWN, &again, &error) &&
            hash_equal(&hash, &again));
}

static void check_content_address(struct slice input)
{
    AUTO_ERROR error = {0};
    struct content_address address, again;
    if (content_address_parse(input, &address, &error))
        REQUIRE(
            content_address_parse(slice_of(content_address_text(&address).text), &again, &error) &&
            address.method == again.method && hash_equal(&address.hash, &again.hash));
}

static void check_keys(struct slice input)
{
    AUTO_ERROR error = {0};
    struct secret_key secret;
    struct public_key again;
    if (!secret_key_parse(input, &secret, &error) &&
        !public_key_parse(input, &secret.public, &error))
        return;
    AUTO_FREE char *text = public_key_text(&secret.public);
    REQUIRE(public_key_parse(slice_of(text), &again, &error) &&
            strcmp(again.name, secret.public.name) == 0 &&
            memcmp(again.bytes, secret.public.bytes, sizeof again.bytes) == 0);
}

static void check_path(struct slice input)
{
    AUTO_ERROR error = {0};
    AUTO_DERIVED_PATH derived = {0};
    if (derived_path_parse(input, &derived, &error))
        REQUIRE(store_path_is_well_formed(slice_of(derived.path)));
}

FUZZ_TARGET(input)
{
    check_hash(input);
    check_content_address(input);
    check_keys(input);
    check_path(input);
}
