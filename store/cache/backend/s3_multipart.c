/* libcurl 7 signs a query as it stands, so each one here is already canonical: sorted, escaped, and
 * with "=" after every name. */
#include <sys/param.h>

#include "store/cache/backend/s3.h"
#include "store/fetch/url.h"
#include "store/util/interrupt.h"
#include "store/util/text.h"

enum { PART_COUNT_LIMIT = 10000, PARTS_AT_ONCE = 4, ANSWER_LIMIT = 1 << 20, ABORT_SECONDS = 3 };

/* The text of the first element of that name, or an empty slice. */
static struct slice element(const struct buffer *xml, const char *name)
{
    AUTO_FREE char *tag = text_format("<%s>", name);
    const char *start = strstr(buffer_text(xml), tag);
    return start ? (struct slice){start + strlen(tag), strcspn(start + strlen(tag), "<")}
                 : SLICE("");
}

static bool command(struct http_client *http, const struct http_exchange *whole,
                    enum http_method method, const char *query, struct slice body,
                    struct buffer *answer, struct error *error)
{
    AUTO_FREE char *url = text_format("%s?%s", whole->url, query);
    struct buffer_sink sink = buffer_sink(answer, ANSWER_LIMIT);
    struct http_exchange exchange = {
        method, url, whole->headers, whole->signer, body, .sink = &sink.sink,
    };
    return http_send(http, &exchange, error);
}

/* Sends a few parts, the first of which is number `first` from 0, and lists them in `manifest`. */
static bool send_parts(struct http_client *http, const struct http_exchange *whole,
                       const char *upload, uint64_t part_size, uint64_t first,
                       struct buffer *manifest, struct error *error)
{
    struct http_exchange parts[PARTS_AT_ONCE];
    struct buffer tags[PARTS_AT_ONCE] = {0};
    AUTO_STRINGS urls = {0};
    uint64_t offset = first * part_size;
    for (size_t i = 0; i < PARTS_AT_ONCE && offset < whole->body.length; i++) {
        strings_add_owned(&urls,
                          text_format("%s?partNumber=%ju&%s", whole->url, first + i + 1, upload));
        parts[i] = *whole;
        parts[i].url = urls.items[i];
        parts[i].body.length = MIN(part_size, whole->body.length - offset);
        parts[i].body_offset = offset;
        parts[i].entity_tag = &tags[i];
        parts[i].activity = NULL;
        offset += parts[i].body.length;
    }
    bool sent = http_send_all(http, parts, urls.count, error);
    for (size_t i = 0; i < urls.count; i++) {
        buffer_format(manifest, "<Part><PartNumber>%ju</PartNumber><ETag>%s</ETag></Part>",
                      first + i + 1, buffer_text(&tags[i]));
        buffer_free(&tags[i]);
    }
    activity_progress(whole->activity, offset, whole->body.length);
    return sent;
}

bool s3_put_in_parts(struct http_client *http, const struct http_exchange *whole,
                     uint64_t part_size, struct error *error)
{
    AUTO_BUFFER begun = {0}, upload = {0}, manifest = {0}, ended = {0};
    if (!command(http, whole, HTTP_POST, "uploads=", SLICE(""), &begun, error))
        return false;
    struct slice id = element(&begun, "UploadId");
    if (id.length == 0)
        return error_set(error, "the S3 server did not begin an upload in parts");
    buffer_append_text(&upload, "uploadId=");
    url_append_encoded(&upload, id, "");

    part_size = MAX(part_size, whole->body.length / PART_COUNT_LIMIT + 1);
    buffer_append_text(&manifest, "<CompleteMultipartUpload>");
    bool sent = true;
    for (uint64_t part = 0; sent && part * part_size < whole->body.length; part += PARTS_AT_ONCE)
        sent = send_parts(http, whole, upload.data, part_size, part, &manifest, error);
    buffer_append_text(&manifest, "</CompleteMultipartUpload>");
    if (sent &&
        command(http, whole, HTTP_POST, upload.data, buffer_slice(&manifest), &ended, error))
        return true;

    /* Parts that are left behind are billed, so this is tried even after Ctrl-C. */
    struct interrupt_scope winding_up = {.timeout = ABORT_SECONDS, .shielded = true};
    WITH_INTERRUPT_SCOPE(&winding_up);
    AUTO_ERROR ignored = {0};
    command(http, whole, HTTP_DELETE, upload.data, SLICE(""), &ended, &ignored);
    return false;
}
