#include "store/fetch/transfer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <strings.h>
#include <unistd.h>

#include "store/fetch/certificates.h"
#include "store/fetch/retry.h"
#include "store/fetch/url.h"
#include "store/util/clock.h"
#include "store/util/text.h"

enum { HELD_LIMIT = 64 * 1024, REDIRECTION_LIMIT = 10, SOCKET_BUFFER_SIZE = 128 * 1024 };

#define SET(option, value) libcurl.curl_easy_setopt(transfer->handle, CURLOPT_##option, value)

static void answer_clear(struct http_answer *answer)
{
    buffer_free(&answer->entity_tag);
    buffer_free(&answer->modified);
    buffer_free(&answer->date);
    buffer_free(&answer->retry_after);
    buffer_free(&answer->held);
    *answer = (struct http_answer){0};
}

long transfer_status(const struct transfer *transfer)
{
    long status = 0;
    libcurl.curl_easy_getinfo(transfer->handle, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

static bool is_header(struct slice name, const char *wanted)
{
    return name.length == strlen(wanted) && strncasecmp(name.data, wanted, name.length) == 0;
}

/* "bytes FIRST-LAST/TOTAL", where the total may be "*". */
static void read_range(struct slice value, struct http_answer *answer)
{
    struct slice unit, first, last;
    answer->has_range = slice_next_word(&value, &unit) &&
                        slice_cut(slice_trim(value), '-', &first, &value) &&
                        slice_to_unsigned(first, &answer->position);
    if (!slice_cut(value, '/', &last, &value) || !slice_to_unsigned(value, &answer->total))
        answer->total = 0;
}

static size_t on_header(char *data, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;
    struct http_answer *answer = &transfer->answer;
    struct slice line = {data, size * count}, name, value;
    transfer->heard_at = clock_milliseconds();

    if (slice_skip_prefix(&line, "HTTP/")) {
        answer_clear(answer); /* what came before was a redirection, or a proxy speaking */
    } else if (slice_cut(line, ':', &name, &value)) {
        value = slice_trim(value);
        if (is_header(name, "ETag"))
            buffer_append_slice(&answer->entity_tag, value);
        else if (is_header(name, "Last-Modified"))
            buffer_append_slice(&answer->modified, value);
        else if (is_header(name, "Date") && !answer->date.length)
            buffer_append_slice(&answer->date, value);
        else if (is_header(name, "Retry-After") && !answer->retry_after.length)
            buffer_append_slice(&answer->retry_after, value);
        else if (is_header(name, "Content-Encoding"))
            answer->is_encoded = !is_header(value, "identity");
        else if (is_header(name, "Content-Range"))
            read_range(value, answer);
        else if (is_header(name, "Link") && transfer->exchange->link)
            buffer_format(transfer->exchange->link, "%.*s, ", SLICE_PRINT(value));
    }
    return size * count;
}

static bool decodes(const struct transfer *transfer)
{
    return transfer->exchange->compressible && !transfer->encoding_unknown;
}

/* Servers that compress a file as they send it make its ETag weak, or add the method to it. */
static struct slice version_of(const struct http_answer *answer)
{
    static const char *const marks[] = {"\"", "-gzip", "-br", "-zstd"};
    struct slice tag = buffer_slice(&answer->entity_tag);
    slice_skip_prefix(&tag, "W/");
    for (size_t i = 0; i < ARRAY_LENGTH(marks); i++)
        slice_skip_suffix(&tag, marks[i]);
    return tag.length ? tag : buffer_slice(&answer->modified);
}

static bool refuse_to_resume(const struct transfer *transfer, const char *reason,
                             struct error *error)
{
    AUTO_FREE char *shown = url_redact(transfer->exchange->url);
    error_set(error, "cannot resume '%s': %s", shown, reason);
    return error_hint(error, "try again");
}

/* Whether the answer holds a part of the file where all of it is wanted. */
static bool is_partial(const struct transfer *transfer)
{
    return transfer_status(transfer) == 206 && !transfer->exchange->range;
}

/* The bytes that the sink has must be continued by bytes of the same file. */
static bool accept_body(struct transfer *transfer, struct error *error)
{
    struct http_answer *answer = &transfer->answer;
    if (!is_partial(transfer)) {
        curl_off_t length = -1;
        libcurl.curl_easy_getinfo(transfer->handle, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
        answer->position = 0;
        answer->total = length < 0 || (answer->is_encoded && decodes(transfer)) ? 0 : length;
    } else if (!answer->has_range) {
        return refuse_to_resume(transfer, "the server does not say which part it sends", error);
    }
    if (transfer->delivered == 0) {
        free(transfer->validator);
        transfer->validator = slice_copy(version_of(answer));
        transfer->total = 0;
    }
    transfer->total = transfer->total ?: answer->total;
    if (!slice_is(version_of(answer), transfer->validator) ||
        answer->position > transfer->delivered ||
        (answer->total && answer->total != transfer->total))
        return refuse_to_resume(transfer, "the server now sends something else", error);
    answer->accepted = true;
    return true;
}

/* 202, 204 and the like are successes that bring no file. */
static bool brings_file(const struct transfer *transfer)
{
    long status = transfer_status(transfer);
    return transfer->exchange->method == HTTP_GET &&
           (status == 200 || status == 203 || status == 206);
}

static bool deliver(struct transfer *transfer, const char *data, size_t length, struct error *error)
{
    struct http_answer *answer = &transfer->answer;
    const struct http_exchange *exchange = transfer->exchange;
    uint64_t repeated = transfer->delivered - answer->position;
    answer->position += length;
    if (repeated >= length)
        return true;
    if (exchange->sink && !sink_write(exchange->sink, data + repeated, length - repeated, error))
        return false;
    transfer->delivered = answer->position;
    activity_progress(exchange->activity, transfer->delivered, transfer->total);
    return true;
}

static size_t on_body(char *data, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;
    struct http_answer *answer = &transfer->answer;
    size_t length = size * count;
    if (!answer->accepted && !brings_file(transfer)) {
        /* A short page is read to its end, to keep the connection; an endless one is not. */
        if (answer->held.length > HELD_LIMIT)
            return 0;
        buffer_append(&answer->held, data, length);
        transfer->heard_at = clock_milliseconds();
        return length;
    }
    if ((!answer->accepted && !accept_body(transfer, &transfer->fatal)) ||
        !deliver(transfer, data, length, &transfer->fatal))
        return 0;
    transfer->heard_at = clock_milliseconds(); /* after the sink: its time is not the server's */
    return length;
}

static size_t on_upload(char *data, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;
    const struct http_exchange *exchange = transfer->exchange;
    size_t left = exchange->body.length - transfer->sent;
    ssize_t length = (ssize_t)(left < size * count ? left : size * count);
    if (length == 0)
        return 0;
    if (exchange->body.data)
        memcpy(data, exchange->body.data + transfer->sent, length);
    else
        length = pread(exchange->body_file, data, length,
                       (off_t)(exchange->body_offset + transfer->sent));
    if (length <= 0) {
        error_system(&transfer->fatal, "cannot read the file to upload");
        return CURL_READFUNC_ABORT;
    }
    transfer->sent += length;
    transfer->heard_at = clock_milliseconds();
    activity_progress(exchange->activity, transfer->sent, exchange->body.length);
    return length;
}

/* libcurl rewinds when a kept connection turns out to be closed. */
static int on_rewind(void *context, curl_off_t offset, int origin)
{
    (void)origin; /* always SEEK_SET */
    ((struct transfer *)context)->sent = offset;
    return CURL_SEEKFUNC_OK;
}

static int on_socket(void *context, curl_socket_t socket, curlsocktype purpose)
{
    (void)context, (void)purpose;
    return fcntl(socket, F_SETFD, FD_CLOEXEC) == 0 ? CURL_SOCKOPT_OK : CURL_SOCKOPT_ERROR;
}

/* In a bundle, the file that libcurl was built to read does not exist, so the host's stands in. */
static const char *substitute_certificate_file(CURL *handle)
{
    const char *own = NULL;
    libcurl.curl_easy_getinfo(handle, CURLINFO_CAINFO, &own);
    return own && access(own, F_OK) != 0 ? certificates_of_system() : NULL;
}

static void set_security(struct transfer *transfer)
{
    const struct http_exchange *exchange = transfer->exchange;
    const char *certificates = certificates_chosen(transfer->settings);
    if (!certificates)
        certificates = substitute_certificate_file(transfer->handle);
    if (certificates) {
        SET(CAINFO, certificates);
        SET(PROXY_CAINFO, certificates);
    } else {
        libcurl.curl_easy_getinfo(transfer->handle, CURLINFO_CAINFO, &certificates);
    }
    /* Given a folder besides the file, libcurl parses the file anew for each connection. */
    if (certificates)
        SET(CAPATH, NULL);
    const char *proxy = fetch_settings_proxy(transfer->settings, exchange->url);
    if (proxy)
        SET(PROXY, proxy);
    if (exchange->signer) {
        SET(AWS_SIGV4, exchange->signer->scope);
        SET(USERNAME, exchange->signer->key_id);
        SET(PASSWORD, exchange->signer->secret);
        return; /* a redirection would carry the session token elsewhere */
    }
    if (transfer->netrc) {
        SET(NETRC, (long)CURL_NETRC_OPTIONAL);
        SET(NETRC_FILE, transfer->netrc);
    }
    SET(FOLLOWLOCATION, (long)(exchange->method == HTTP_GET || exchange->method == HTTP_HEAD));
    SET(MAXREDIRS, (long)REDIRECTION_LIMIT);
    SET(REDIR_PROTOCOLS_STR, url_has_scheme(exchange->url, "https") ? "https" : "http,https");
}

static void set_method(struct transfer *transfer)
{
    const struct http_exchange *exchange = transfer->exchange;
    switch (exchange->method) {
    case HTTP_GET:
        /* "" offers all that libcurl can decode. A range counts bytes as they are stored. */
        SET(ACCEPT_ENCODING, decodes(transfer) && !transfer->delivered ? "" : "identity");
        SET(HTTP_CONTENT_DECODING, (long)decodes(transfer));
        if (exchange->range) {
            SET(RANGE, exchange->range);
        } else if (transfer->delivered && !transfer->ranges_refused) {
            AUTO_FREE char *range = text_format("%" PRIu64 "-", transfer->delivered);
            SET(RANGE, range);
        }
        return;
    case HTTP_HEAD: SET(NOBODY, 1L); return;
    case HTTP_DELETE: SET(CUSTOMREQUEST, "DELETE"); return;
    case HTTP_POST:
        SET(POST, 1L);
        SET(POSTFIELDSIZE_LARGE, (curl_off_t)exchange->body.length);
        break;
    case HTTP_PUT:
        SET(UPLOAD, 1L);
        SET(INFILESIZE_LARGE, (curl_off_t)exchange->body.length);
        break;
    }
    SET(READFUNCTION, on_upload);
    SET(READDATA, transfer);
    SET(SEEKFUNCTION, on_rewind);
    SET(SEEKDATA, transfer);
}

static bool set_headers(struct transfer *transfer, struct error *error)
{
    for (const char *const *header = transfer->exchange->headers; header && *header; header++) {
        if (strpbrk(*header, "\r\n"))
            return error_set(error, "the value for the header '%.*s' holds a line break",
                             (int)strcspn(*header, ":"), *header);
        transfer->headers = libcurl.curl_slist_append(transfer->headers, *header);
    }
    /* For proxies on the way, which might alter a header that is signed. */
    if (transfer->settings->refresh && !transfer->exchange->signer)
        transfer->headers = libcurl.curl_slist_append(transfer->headers, "Cache-Control: no-cache");
    SET(HTTPHEADER, transfer->headers);
    return true;
}

bool transfer_prepare(struct transfer *transfer, struct error *error)
{
    if (transfer->handle)
        libcurl.curl_easy_reset(transfer->handle);
    else if (!(transfer->handle = libcurl.curl_easy_init()))
        return error_set(error, "cannot start libcurl");
    libcurl.curl_slist_free_all(TAKE(transfer->headers));
    answer_clear(&transfer->answer);
    transfer->delivered_before = transfer->delivered;
    transfer->sent = 0;
    transfer->resume_at = 0;
    transfer->heard_at = clock_milliseconds();
    transfer->curl_message[0] = '\0';

    /* Users type spaces and accents, which libcurl refuses. */
    AUTO_BUFFER url = {0};
    url_append_encoded(&url, slice_of(transfer->exchange->url), "%:/?#[]@!$&'()*+,;=");
    SET(URL, buffer_text(&url));
    SET(PRIVATE, transfer);
    SET(USERAGENT, "kiln/" KILN_VERSION);
    SET(NOSIGNAL, 1L);
    SET(PIPEWAIT, (long)url_has_scheme(transfer->exchange->url, "https"));
    SET(BUFFERSIZE, (long)SOCKET_BUFFER_SIZE);
    SET(CONNECTTIMEOUT, (long)transfer->settings->connect_timeout);
    SET(ERRORBUFFER, transfer->curl_message);
    SET(SOCKOPTFUNCTION, on_socket);
    SET(HEADERFUNCTION, on_header);
    SET(HEADERDATA, transfer);
    SET(WRITEFUNCTION, on_body);
    SET(WRITEDATA, transfer);
    set_security(transfer);
    set_method(transfer);
    return set_headers(transfer, error);
}

int64_t transfer_deadline(const struct transfer *transfer)
{
    uint64_t limit = transfer->settings->stalled_download_timeout;
    uint64_t shorter = transfer->exchange->silence_limit;
    if (shorter && (limit == 0 || shorter < limit))
        limit = shorter;
    return limit && limit < INT32_MAX ? transfer->heard_at + (int64_t)limit * 1000 : INT64_MAX;
}

static bool succeed(struct transfer *transfer, struct error *error)
{
    struct http_exchange *exchange = transfer->exchange;
    const struct buffer *held = &transfer->answer.held;
    if (transfer->answer.position < transfer->delivered)
        return refuse_to_resume(transfer, "it has become shorter", error);
    if (held->length && exchange->sink &&
        !sink_write(exchange->sink, held->data, held->length, error))
        return false;
    const char *url = NULL;
    libcurl.curl_easy_getinfo(transfer->handle, CURLINFO_EFFECTIVE_URL, &url);
    if (exchange->final_url)
        buffer_append_text(exchange->final_url, url ? url : exchange->url);
    if (exchange->entity_tag)
        buffer_append_slice(exchange->entity_tag, buffer_slice(&transfer->answer.entity_tag));
    exchange->found = true;
    return true;
}

/* S3 sends its status before it has done what a POST asks, so failure may follow a 200. */
static bool is_agreement(const struct transfer *transfer)
{
    if (transfer->exchange->method == HTTP_GET)
        return brings_file(transfer);
    return transfer_status(transfer) / 100 == 2 &&
           !strstr(buffer_text(&transfer->answer.held), "<Error>");
}

/* An answer can be well formed, and still stop before the end. A part of a file of unknown size is
 * followed up, until the server refuses the range and so is asked for the whole. */
static bool ends_early(const struct transfer *transfer)
{
    if (transfer->exchange->method == HTTP_POST)
        return slice_trim(buffer_slice(&transfer->answer.held)).length == 0;
    return transfer->total ? transfer->delivered < transfer->total : is_partial(transfer);
}

bool transfer_conclude(struct transfer *transfer, CURLcode result, struct reporter *reporter,
                       struct error *error)
{
    const struct http_exchange *exchange = transfer->exchange;
    long status = transfer_status(transfer);
    if (transfer->fatal.message)
        return error_move(error, &transfer->fatal);
    if (result == CURLE_OK && is_agreement(transfer)) {
        if (brings_file(transfer) && !transfer->answer.accepted && !accept_body(transfer, error))
            return false;
        if (!ends_early(transfer))
            return succeed(transfer, error);
        result = CURLE_PARTIAL_FILE;
    }
    /* Some servers send a limited part at a time, and some label files with "aws-chunked" or
     * "UTF-8" as if that were a compression. Neither is a fault. */
    bool mislabelled =
        result == CURLE_BAD_CONTENT_ENCODING && decodes(transfer) && !transfer->delivered;
    if (mislabelled || (result == CURLE_PARTIAL_FILE && !*transfer->curl_message &&
                        transfer->delivered > transfer->delivered_before)) {
        transfer->encoding_unknown |= mislabelled;
        transfer->resume_at = clock_milliseconds();
        return true;
    }

    AUTO_ERROR fault = {0};
    bool passing = result == CURLE_OK || status >= 400
                       ? retry_judge_refusal(transfer, &fault)
                       : retry_judge_fault(transfer, result, &fault);
    if (exchange->optional && (status == 403 || status == 404 || status == 410) && !passing &&
        transfer->delivered == 0)
        return true;
    AUTO_FREE char *shown = url_redact(exchange->url);
    bool downloading = exchange->method == HTTP_GET || exchange->method == HTTP_HEAD;
    error_context(&fault, "cannot %s '%s'", downloading ? "download" : "upload", shown);
    return (passing && retry_schedule(transfer, reporter, &fault)) || error_move(error, &fault);
}

void transfer_clear(struct transfer *transfer)
{
    libcurl.curl_slist_free_all(transfer->headers);
    answer_clear(&transfer->answer);
    free(transfer->validator);
    error_clear(&transfer->fatal);
    *transfer = (struct transfer){.handle = transfer->handle};
}
