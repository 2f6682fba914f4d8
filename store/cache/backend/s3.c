#include "store/cache/backend/s3.h"

#include <strings.h>

#include "store/fetch/host_config/host_config.h"
#include "store/fetch/url.h"
#include "store/util/ini.h"
#include "store/util/map.h"
#include "store/util/text.h"

struct s3 {
    char *base; /* the URL of the bucket and prefix */
    struct http_signer signer;
    char *token_header; /* for temporary credentials, or NULL */
};

/* The chosen profile of ~/.aws/config and ~/.aws/credentials, by lower-case name. */
static void profile_free(struct map *profile)
{
    VECTOR_EACH (entry, profile)
        free(entry->value);
    map_free(profile);
}

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static bool read_profile(const char *file_variable, const char *usual_file, const char *name,
                         struct map *profile, struct error *error)
{
    static const char *const keys[] = {"aws_access_key_id", "aws_secret_access_key",
                                       "aws_session_token", "region", "endpoint_url"};
    AUTO_STRINGS paths = {0};
    AUTO_BUFFER text = {0};
    host_config_add_path(&paths, file_variable, NULL);
    host_config_add_path(&paths, "HOME", usual_file);
    if (paths.count && !host_config_read(paths.items[0], &text, error))
        return false;
    for (struct ini_reader entry = {.rest = buffer_slice(&text)}; ini_next(&entry);) {
        struct slice section = slice_trim(entry.section);
        slice_skip_prefix(&section, "profile ");
        if (!slice_is(slice_trim(section), name))
            continue;
        map_add(profile, ""); /* it exists, whatever it holds */
        AUTO_FREE char *key = slice_copy(entry.key);
        for (size_t i = 0; i < ARRAY_LENGTH(keys); i++) {
            if (strcasecmp(key, keys[i]) != 0)
                continue;
            free(map_get(profile, keys[i]));
            map_put(profile, keys[i], slice_copy(entry.value));
        }
    }
    return true;
}

static char *trimmed(const char *text)
{
    return slice_copy(slice_trim(slice_of(text)));
}

/* As in AWS's own tools, a profile that is named outright comes before the variables. */
static bool find_credentials(const struct s3_parameters *given, const struct map *profile,
                             struct s3 *s3, struct error *error)
{
    const char *key_id = variable("AWS_ACCESS_KEY_ID");
    const char *secret = variable("AWS_SECRET_ACCESS_KEY");
    const char *token = variable("AWS_SESSION_TOKEN");
    if (given->profile || (!key_id && !secret)) {
        const char *name = given->profile ?: variable("AWS_PROFILE");
        if (name && profile->count == 0)
            return error_set(error, "there is no AWS profile '%s'", name);
        key_id = map_get(profile, "aws_access_key_id");
        secret = map_get(profile, "aws_secret_access_key");
        token = map_get(profile, "aws_session_token");
    }
    if (!key_id != !secret)
        return error_set(error, "AWS credentials need both an access key id and a secret");
    if (!key_id)
        return true;
    s3->signer.key_id = trimmed(key_id);
    s3->signer.secret = trimmed(secret);
    if (token)
        s3->token_header =
            text_format("x-amz-security-token: %.*s", SLICE_PRINT(slice_trim(slice_of(token))));
    return true;
}

static bool is_host_word(struct slice text)
{
    return text.length && strspn(text.data, "abcdefghijklmnopqrstuvwxyz0123456789-") >= text.length;
}

static bool find_base(const struct cache_address *address, const char *endpoint, const char *region,
                      struct s3 *s3, struct error *error)
{
    const char *style = address->s3.addressing_style ?: "auto";
    struct slice bucket = {address->location, strcspn(address->location, "/")};
    if (!text_equal(style, "auto") && !text_equal(style, "path") && !text_equal(style, "virtual"))
        return error_set(error, "addressing-style must be auto, path or virtual");
    if (memchr(bucket.data, '@', bucket.length))
        return error_set(error, "an s3:// URL cannot hold credentials");
    /* Other servers seldom have a host name for each bucket, and AWS's certificates have no dots.
     */
    bool in_host = text_equal(style, "auto") ? !endpoint && is_host_word(bucket)
                                             : text_equal(style, "virtual");

    AUTO_FREE char *amazon =
        text_format("s3.%s.amazonaws.com%s", region, text_starts_with(region, "cn-") ? ".cn" : "");
    struct url_parts parts;
    struct slice scheme = slice_of(address->s3.scheme ?: "https");
    if (endpoint && url_split(endpoint, &parts)) {
        scheme = parts.scheme;
        endpoint = parts.authority.data;
    }
    struct slice host = slice_trim(slice_of(endpoint ?: amazon));
    slice_skip_suffix(&host, "/");

    AUTO_BUFFER base = {0};
    buffer_format(&base, "%.*s://", SLICE_PRINT(scheme));
    if (in_host)
        buffer_format(&base, "%.*s.%.*s", SLICE_PRINT(bucket), SLICE_PRINT(host));
    else
        buffer_format(&base, "%.*s/%.*s", SLICE_PRINT(host), SLICE_PRINT(bucket));
    AUTO_FREE char *prefix = url_decode(slice_of(address->location + bucket.length));
    url_append_encoded(&base, slice_of(prefix), "/");
    s3->base = buffer_take(&base);
    return true;
}

bool s3_open(const struct cache_address *address, bool writing, struct s3 **s3, struct error *error)
{
    const struct s3_parameters *given = &address->s3;
    const char *name = given->profile ?: variable("AWS_PROFILE") ?: "default";
    CLEANUP(profile_free) struct map profile = {0};
    *s3 = NEW(struct s3);
    if (!read_profile("AWS_CONFIG_FILE", ".aws/config", name, &profile, error) ||
        !read_profile("AWS_SHARED_CREDENTIALS_FILE", ".aws/credentials", name, &profile, error) ||
        !find_credentials(given, &profile, *s3, error))
        return false;

    const char *region = given->region ?: variable("AWS_REGION") ?: variable("AWS_DEFAULT_REGION");
    region = region ?: map_get(&profile, "region") ?: "us-east-1";
    const char *endpoint = given->endpoint ?: variable("AWS_ENDPOINT_URL_S3");
    endpoint = endpoint ?: variable("AWS_ENDPOINT_URL") ?: map_get(&profile, "endpoint_url");
    if (!endpoint && !is_host_word(slice_of(region)))
        return error_set(error, "'%s' is not the name of an AWS region", region);
    if (writing && !endpoint && !(*s3)->signer.key_id) {
        error_set(error, "there are no AWS credentials");
        return error_hint(error, "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE");
    }
    (*s3)->signer.scope = text_format("aws:amz:%s:s3", region);
    return find_base(address, endpoint, region, *s3, error);
}

void s3_free(struct s3 *s3)
{
    if (!s3)
        return;
    free(s3->base);
    free(s3->signer.scope);
    free(s3->signer.key_id);
    free(s3->signer.secret);
    free(s3->token_header);
    free(s3);
}

char *s3_url(const struct s3 *s3, const char *name)
{
    AUTO_BUFFER url = {0};
    buffer_format(&url, "%s/", s3->base);
    url_append_encoded(&url, (struct slice){name, strcspn(name, "?")}, "/");
    return buffer_take(&url);
}

const struct http_signer *s3_authorise(const struct s3 *s3, const char **headers)
{
    if (!s3->signer.key_id)
        return NULL;
    /* Readers check what they get, so a third pass of hashing over each archive would buy nothing.
     */
    headers[0] = "x-amz-content-sha256: UNSIGNED-PAYLOAD";
    headers[1] = s3->token_header;
    return &s3->signer;
}
