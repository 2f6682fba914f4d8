#include "store/cache/address.h"

#include <strings.h>

#include "store/fetch/url.h"
#include "store/util/path.h"
#include "store/util/text.h"

enum { SMALLEST_PART = 5 << 20 }; /* S3's rule */

static bool parse_number(const char *value, uint64_t least, uint64_t most, uint64_t *number,
                         struct error *error)
{
    return (slice_to_unsigned(slice_of(value), number) && *number >= least && *number <= most) ||
           error_set(error, "expected a number from %ju to %ju", least, most);
}

static bool parse_switch(const char *value, bool *on, struct error *error)
{
    *on = strcasecmp(value, "true") == 0 || text_equal(value, "1");
    return *on || strcasecmp(value, "false") == 0 || text_equal(value, "0") ||
           error_set(error, "expected true or false");
}

static char **s3_text_field(struct s3_parameters *s3, const char *name)
{
    return strcasecmp(name, "region") == 0             ? &s3->region
           : strcasecmp(name, "endpoint") == 0         ? &s3->endpoint
           : strcasecmp(name, "scheme") == 0           ? &s3->scheme
           : strcasecmp(name, "profile") == 0          ? &s3->profile
           : strcasecmp(name, "addressing-style") == 0 ? &s3->addressing_style
                                                       : NULL;
}

static bool apply(struct cache_address *address, const char *name, const char *value, bool *known,
                  struct error *error)
{
    uint64_t number = 0;
    bool multipart = true;
    char **text = s3_text_field(&address->s3, name);
    if (text) {
        free(*text);
        *text = text_copy(value);
    } else if (strcasecmp(name, "secret-key") == 0) {
        strings_add(&address->secret_key_files, value);
    } else if (strcasecmp(name, "compression") == 0) {
        return compression_parse(slice_of(value), &address->compression.method, error);
    } else if (strcasecmp(name, "compression-level") == 0) {
        if (!parse_number(value, 1, 19, &number, error))
            return false;
        address->compression.level = (int)number;
    } else if (strcasecmp(name, "priority") == 0) {
        if (!parse_number(value, 0, INT32_MAX, &number, error))
            return false;
        address->priority = (int64_t)number;
    } else if (strcasecmp(name, "trusted") == 0) {
        return parse_switch(value, &address->trusted, error);
    } else if (strcasecmp(name, "deltas") == 0) {
        return parse_switch(value, &address->deltas, error);
    } else if (strcasecmp(name, "multipart-threshold") == 0) {
        return parse_number(value, 1, 5ULL << 30, &address->s3.multipart_threshold, error);
    } else if (strcasecmp(name, "multipart-chunk-size") == 0) {
        return parse_number(value, SMALLEST_PART, 5ULL << 30, &address->s3.part_size, error);
    } else if (strcasecmp(name, "multipart-upload") == 0) {
        if (!parse_switch(value, &multipart, error))
            return false;
        if (!multipart)
            address->s3.multipart_threshold = UINT64_MAX;
    } else {
        *known = false;
    }
    return true;
}

static bool apply_query(struct slice query, struct reporter *reporter,
                        struct cache_address *address, struct error *error)
{
    for (struct slice pair, left, right; slice_next_field(&query, '&', &pair);) {
        if (pair.length == 0)
            continue;
        if (!slice_cut(pair, '=', &left, &right))
            return error_set(error, "the parameters of '%s' are not of the form NAME=VALUE&...",
                             address->shown);
        AUTO_FREE char *name = url_decode(left), *value = url_decode(right);
        bool known = true;
        if (!apply(address, name, value, &known, error))
            return error_context(error, "in the parameter '%s' of '%s'", name, address->shown);
        if (!known)
            report(reporter, REPORT_WARNING, "ignoring the unknown parameter '%s' of '%s'", name,
                   address->shown);
    }
    return true;
}

static bool locate(const char *place, struct cache_address *address, struct error *error)
{
    struct url_parts parts;
    if (place[0] == '/' || place[0] == '.') {
        address->kind = CACHE_STORE;
        return path_absolute(place, &address->location, error);
    }
    if (url_has_scheme(place, "file")) {
        /* As in Nix, file://./cache is relative. */
        AUTO_FREE char *path = url_decode(slice_of(place + strlen("file://")));
        address->kind = CACHE_FOLDER;
        if (path[0] != '.') {
            free(TAKE(path));
            if (!url_file_path(place, &path, error))
                return false;
        }
        return path_absolute(path, &address->location, error);
    }
    bool s3 = url_has_scheme(place, "s3");
    if (!url_split(place, &parts) || parts.authority.length == 0 ||
        !(s3 || url_has_scheme(place, "http") || url_has_scheme(place, "https"))) {
        error_set(error, "'%s' is not the address of a cache", address->shown);
        return error_hint(
            error, "write file:///FOLDER, https://HOST/PATH or s3://BUCKET, with %%20 for a space");
    }
    struct slice location = slice_of(s3 ? parts.authority.data : place);
    while (slice_skip_suffix(&location, "/"))
        continue;
    address->kind = s3 ? CACHE_S3 : CACHE_HTTP;
    address->location = slice_copy(location);
    return true;
}

bool cache_address_parse(const char *url, struct reporter *reporter, struct cache_address *address,
                         struct error *error)
{
    struct slice before = slice_trim(slice_of(url)), query = SLICE("");
    slice_cut(before, '?', &before, &query);
    AUTO_FREE char *place = slice_copy(before);
    *address = (struct cache_address){
        .shown = url_redact(url),
        .compression.method = COMPRESSION_ZSTD,
        .priority = -1,
        .s3 = {.multipart_threshold = 100 << 20, .part_size = 32 << 20},
    };
    return locate(place, address, error) && apply_query(query, reporter, address, error);
}

void cache_address_free(struct cache_address *address)
{
    struct s3_parameters *s3 = &address->s3;
    char *texts[] = {address->location, address->shown, s3->region,          s3->endpoint,
                     s3->scheme,        s3->profile,    s3->addressing_style};
    for (size_t i = 0; i < ARRAY_LENGTH(texts); i++)
        free(texts[i]);
    strings_free(&address->secret_key_files);
    *address = (struct cache_address){0};
}
