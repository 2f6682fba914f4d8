/* What the URL of a cache says: where it is, and how to use it. doc/caches.md lists the parameters.
 */
#pragma once

#include "store/util/compression.h"
#include "store/util/reporter.h"
#include "store/util/strings.h"

enum cache_kind {
    CACHE_FOLDER, /* file:///FOLDER */
    CACHE_HTTP,   /* http:// or https:// */
    CACHE_S3,     /* s3://BUCKET[/PREFIX] */
    CACHE_STORE,  /* a bare path: the root of another store */
};

/* A text is NULL unless given. */
struct s3_parameters {
    char *region;
    char *endpoint;
    char *scheme;
    char *profile;
    char *addressing_style;
    uint64_t multipart_threshold;
    uint64_t part_size;
};

/* It owns everything that it points to. */
struct cache_address {
    enum cache_kind kind;
    char *location; /* an absolute path, a URL or "BUCKET[/PREFIX]", without a final slash */
    char *shown;    /* for messages, without credentials */
    struct compression_options compression;
    struct strings secret_key_files;
    int64_t priority; /* lower is asked first; negative leaves it to the cache */
    bool trusted;     /* its paths need no signatures */
    bool deltas;      /* publishing also writes deltas */
    struct s3_parameters s3;
};

/* An unknown parameter draws a warning. Call cache_address_free whether or not this succeeds. */
bool cache_address_parse(const char *url, struct reporter *reporter, struct cache_address *address,
                         struct error *error);

void cache_address_free(struct cache_address *address);
