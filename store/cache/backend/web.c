/* A cache behind HTTP: GET to read and PUT to write. A bucket is one whose requests are signed. */
#include <errno.h>
#include <sys/param.h>

#include "store/cache/backend/backend.h"
#include "store/cache/backend/s3.h"
#include "store/util/text.h"

/* Bounds what the bookkeeping of requests takes. */
enum { BATCH_LIMIT = 4096 };

struct web_request {
    char *url;
    const char *headers[4];
    struct buffer_sink sink;
};

static void request_free(struct web_request *request)
{
    free(request->url);
}

static const char *content_type(const char *name)
{
    return text_ends_with(name, ".narinfo")     ? "Content-Type: text/x-nix-narinfo"
           : text_equal(name, "nix-cache-info") ? "Content-Type: text/x-nix-cache-info"
           : text_starts_with(name, "nar/")     ? "Content-Type: application/x-nix-nar"
                                                : "Content-Type: text/plain";
}

/* The exchange borrows from `request`. */
static struct http_exchange describe(const struct cache *cache, enum http_method method,
                                     const char *name, struct web_request *request)
{
    const char **header = request->headers;
    if (method == HTTP_PUT)
        *header++ = content_type(name);
    /* This keeps libcurl from asking leave first, a round trip; but version 7 would sign it. */
    if (method == HTTP_PUT && !cache->s3)
        *header++ = "Expect:";
    request->url = cache_locate(cache, name);
    return (struct http_exchange){
        .method = method,
        .url = request->url,
        .headers = request->headers,
        .signer = cache->s3 ? s3_authorise(cache->s3, header) : NULL,
        .impatient = cache->impatient,
    };
}

static bool prepare(struct cache *cache, bool create, struct error *error)
{
    return cache->address.kind != CACHE_S3 || s3_open(&cache->address, create, &cache->s3, error);
}

static bool exchange_files(struct cache *cache, enum http_method method, bool optional,
                           const struct cache_files *files, struct error *error)
{
    bool succeeded = true;
    for (size_t first = 0; succeeded && first < files->count; first += BATCH_LIMIT) {
        size_t count = MIN(files->count - first, BATCH_LIMIT);
        struct cache_file *batch = files->items + first;
        AUTO_FREE struct web_request *requests = memory_zeroed(count, sizeof *requests);
        AUTO_FREE struct http_exchange *exchanges = memory_zeroed(count, sizeof *exchanges);
        for (size_t i = 0; i < count; i++) {
            exchanges[i] = describe(cache, method, batch[i].name, &requests[i]);
            if (method == HTTP_PUT) {
                exchanges[i].body = buffer_slice(&batch[i].contents);
                continue;
            }
            requests[i].sink = buffer_sink(&batch[i].contents, CACHE_FILE_LIMIT);
            exchanges[i].sink = &requests[i].sink.sink;
            exchanges[i].compressible = true;
            exchanges[i].optional = optional;
            exchanges[i].silence_limit = cache->query_timeout;
        }
        succeeded = http_send_all(cache->http, exchanges, count, error);
        for (size_t i = 0; i < count; i++) {
            batch[i].found = exchanges[i].found;
            request_free(&requests[i]);
        }
    }
    return succeeded;
}

/* Passes on an outcome. A bucket's credentials are not where a web server's are. */
static bool advise(const struct cache *cache, bool succeeded, struct error *error)
{
    if (!succeeded && cache->s3 && error->system_code == EACCES)
        error_hint(error, "check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or the profile");
    return succeeded;
}

static bool read_files(struct cache *cache, struct cache_files *files, bool strict,
                       struct error *error)
{
    if (advise(cache, exchange_files(cache, HTTP_GET, !strict, files, error), error))
        return true;
    if (error->system_code != ENOENT)
        return false;
    error_clear(error);
    return true;
}

static bool write_files(struct cache *cache, const struct cache_files *files, struct error *error)
{
    return advise(cache, exchange_files(cache, HTTP_PUT, false, files, error), error);
}

static bool read_archive(struct cache *cache, const struct narinfo *narinfo, struct sink *sink,
                         struct activity *activity, struct error *error)
{
    CLEANUP(request_free) struct web_request request = {0};
    struct http_exchange exchange = describe(cache, HTTP_GET, narinfo->url, &request);
    exchange.sink = sink;
    exchange.compressible = narinfo->compression == COMPRESSION_NONE;
    exchange.activity = activity;
    return advise(cache, http_send(cache->http, &exchange, error), error);
}

static bool write_archive(struct cache *cache, const char *name, struct spool *spool,
                          struct activity *activity, struct error *error)
{
    CLEANUP(request_free) struct web_request request = {0};
    struct http_exchange exchange = describe(cache, HTTP_PUT, name, &request);
    exchange.body = (struct slice){spool->memory.data, spool->size};
    exchange.body_file = spool->descriptor;
    exchange.activity = activity;
    bool in_parts = cache->s3 && spool->size > cache->address.s3.multipart_threshold;
    return advise(cache,
                  in_parts
                      ? s3_put_in_parts(cache->http, &exchange, cache->address.s3.part_size, error)
                      : http_send(cache->http, &exchange, error),
                  error);
}

const struct cache_backend web_backend = {
    prepare, read_files, read_archive, write_files, write_archive, .flush = NULL,
};
