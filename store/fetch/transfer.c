#include "store/fetch/transfer.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sodium.h>
#include <strings.h>
#include <unistd.h>

#include "store/fetch/certificates.h"
#include "store/fetch/url.h"
#include "store/util/clock.h"
#include "store/util/text.h"

enum {
    COMPLAINT_LIMIT = 64 * 1024,
    REDIRECTION_LIMIT = 10,
    SOCKET_BUFFER_SIZE = 128 * 1024,
    FIRST_PAUSE_MS = 250,
    LONGEST_PAUSE_MS = 60 * 1000,
};

#define SET(option, value) libcurl.curl_easy_setopt(transfer->handle, CURLOPT_##option, value)

static void answer_clear(struct http_answer *answer)
{
    buffer_free(&answer->entity_tag);
    buffer_free(&answer->modified);
    buffer_free(&answer->complaint);
    *answer = (struct http_answer){0};
}

static long status_of(const struct transfer *transfer)
{
    long status = 0;
    libcurl.curl_easy_getinfo(transfer->handle, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

static bool is_header(struct slice name, const char *wanted)
{
    return name.length == strlen(wanted) && strncasecmp(name.data, wanted, name.length) == 0;
}

static size_t on_header(char *data, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;
    struct http_answer *answer = &transfer->answer;
    struct slice line = {data, size * count}, name, value, rest;
    transfer->heard_at = clock_milliseconds();

    if (slice_skip_prefix(&line, "HTTP/")) {
        answer_clear(answer); /* what came before was a redirection, or a proxy speaking */
    } else if (slice_cut(line, ':', &name, &value)) {
        value = slice_trim(value);
        if (is_header(name, "ETag"))
            buffer_append_slice(&answer->entity_tag, value);
        else if (is_header(name, "Last-Modified"))
            buffer_append_slice(&answer->modified, value);
        else if (is_header(name, "Retry-After") && !slice_to_unsigned(value, &answer->retry_after))
            answer->retry_after = 0;
        else if (is_header(name, "Content-Range") && slice_skip_prefix(&value, "bytes ") &&
                 slice_cut(value, '-', &value, &rest) &&
                 !slice_to_unsigned(value, &answer->position))
            answer->position = UINT64_MAX;
    }
    return size * count;
}

/* The bytes that the sink has must be continued by bytes of the same file. */
static bool accept_body(struct transfer *transfer, struct error *error)
{
    struct http_answer *answer = &transfer->answer;
    const char *validator =
        buffer_text(answer->entity_tag.length ? &answer->entity_tag : &answer->modified);
    if (status_of(transfer) != 206 || transfer->exchange->range)
        answer->position = 0;
    if (transfer->delivered == 0) {
        free(transfer->validator);
        transfer->validator = text_copy(validator);
    }
    if (!text_equal(validator, transfer->validator) || answer->position > transfer->delivered) {
        AUTO_FREE char *shown = url_redact(transfer->exchange->url);
        error_set(error, "cannot resume '%s': the server now sends something else", shown);
        return error_hint(error, "try again");
    }

    curl_off_t length = -1;
    libcurl.curl_easy_getinfo(transfer->handle, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
    answer->total = length < 0 ? 0 : answer->position + length;
    answer->accepted = true;
    return true;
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
    if (exchange->method == HTTP_GET)
        activity_progress(exchange->activity, transfer->delivered, answer->total);
    return true;
}

static size_t on_body(char *data, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;
    struct http_answer *answer = &transfer->answer;
    size_t length = size * count;
    if (!answer->accepted && status_of(transfer) / 100 != 2) {
        /* A short page is read to its end, to keep the connection; an endless one is not. */
        if (answer->complaint.length > COMPLAINT_LIMIT)
            return 0;
        buffer_append(&answer->complaint, data, length);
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

/* Each of the next two describes a failed attempt, and returns whether another might succeed. */

static bool describe_refusal(struct transfer *transfer, long status, struct error *error)
{
    /* S3 explains itself in XML. Its code is one word; the rest may quote credentials. */
    const char *code = strstr(buffer_text(&transfer->answer.complaint), "<Code>");
    int length = 0;
    while (code && length < 64 && isalnum((unsigned char)code[strlen("<Code>") + length]))
        length++;
    if (length)
        error_set(error, "HTTP status %ld (%.*s)", status, length, code + strlen("<Code>"));
    else
        error_set(error, "HTTP status %ld", status);

    bool passing = status == 408 || status == 429 ||
                   (status >= 500 && status != 501 && status != 505 && status != 507);
    if (status == 416 && transfer->delivered && !transfer->ranges_refused)
        passing = transfer->ranges_refused = true;
    if (status == 404 || status == 410) {
        error->system_code = ENOENT;
    } else if (status == 401 || status == 403) {
        error_hint(error, "if the server needs a password, put it in ~/.netrc or --netrc-file");
        error->system_code = EACCES;
    } else {
        error->system_code = passing ? EHOSTDOWN : EPERM;
    }
    return passing;
}

static bool describe_fault(struct transfer *transfer, CURLcode result, struct error *error)
{
    /* libcurl's own words may quote a URL, such as the proxy's, with its password. */
    const char *detail = transfer->curl_message;
    error_set(error, "%s",
              *detail && !strchr(detail, '@') ? detail : libcurl.curl_easy_strerror(result));
    error->system_code = EHOSTDOWN;
    switch (result) {
    case CURLE_OPERATION_TIMEDOUT:
        error_set(error, "the server was silent for %" PRId64 " s",
                  (clock_milliseconds() - transfer->heard_at + 500) / 1000);
        error->system_code = ETIMEDOUT;
        return true;
    case CURLE_PEER_FAILED_VERIFICATION:
        return error_hint(error, "if it has a private certificate authority, name that with "
                                 "--ssl-cert-file or SSL_CERT_FILE");
    case CURLE_UNSUPPORTED_PROTOCOL:
        if (status_of(transfer) / 100 == 3) {
            error_set(error, "it redirects to a protocol that is not allowed, or away from TLS");
            error->system_code = EPERM;
        }
        return false;
    case CURLE_SSL_CACERT_BADFILE:
    case CURLE_TOO_MANY_REDIRECTS:
    case CURLE_URL_MALFORMAT:
    case CURLE_READ_ERROR: return false;
    default: return true;
    }
}

/* Decides on another attempt, with pauses that double and do not fall in step between clients. */
static bool schedule_retry(struct transfer *transfer, const struct error *error)
{
    bool impatient = transfer->exchange->impatient;
    if (transfer->delivered > transfer->delivered_before)
        transfer->failures = 0;
    else if (++transfer->failures >= transfer->settings->download_attempts ||
             (impatient && (transfer->failures > 1 || error->system_code == ETIMEDOUT)))
        return false;

    uint64_t pause = (FIRST_PAUSE_MS / 2) << (transfer->failures < 10 ? transfer->failures : 10);
    pause += randombytes_uniform(pause / 2);
    if (transfer->answer.retry_after && !impatient)
        pause = (uint32_t)transfer->answer.retry_after * 1000ULL;
    transfer->resume_at =
        clock_milliseconds() + (int64_t)(pause < LONGEST_PAUSE_MS ? pause : LONGEST_PAUSE_MS);
    return true;
}

static bool succeed(struct transfer *transfer, struct error *error)
{
    struct http_exchange *exchange = transfer->exchange;
    if (transfer->answer.position < transfer->delivered) {
        AUTO_FREE char *shown = url_redact(exchange->url);
        return error_set(error, "cannot resume '%s': it has become shorter", shown);
    }
    const char *url = NULL;
    libcurl.curl_easy_getinfo(transfer->handle, CURLINFO_EFFECTIVE_URL, &url);
    if (exchange->final_url)
        buffer_append_text(exchange->final_url, url ? url : exchange->url);
    if (exchange->entity_tag)
        buffer_append_slice(exchange->entity_tag, buffer_slice(&transfer->answer.entity_tag));
    exchange->found = true;
    return true;
}

bool transfer_conclude(struct transfer *transfer, CURLcode result, struct reporter *reporter,
                       struct error *error)
{
    const struct http_exchange *exchange = transfer->exchange;
    long status = status_of(transfer);
    if (transfer->fatal.message)
        return error_move(error, &transfer->fatal);
    if (result == CURLE_OK && status / 100 == 2)
        return succeed(transfer, error);
    if (exchange->optional && (status == 403 || status == 404 || status == 410) &&
        transfer->delivered == 0)
        return true;

    AUTO_ERROR fault = {0};
    bool passing = result == CURLE_OK || status >= 400 ? describe_refusal(transfer, status, &fault)
                                                       : describe_fault(transfer, result, &fault);
    AUTO_FREE char *shown = url_redact(exchange->url);
    bool downloading = exchange->method == HTTP_GET || exchange->method == HTTP_HEAD;
    error_context(&fault, "cannot %s '%s'", downloading ? "download" : "upload", shown);
    if (!passing || !schedule_retry(transfer, &fault))
        return error_move(error, &fault);
    report(reporter, exchange->impatient ? REPORT_DETAIL : REPORT_WARNING, "%s; %s", fault.message,
           transfer->delivered ? "resuming" : "trying again");
    return true;
}

void transfer_clear(struct transfer *transfer)
{
    libcurl.curl_slist_free_all(transfer->headers);
    answer_clear(&transfer->answer);
    free(transfer->validator);
    error_clear(&transfer->fatal);
    *transfer = (struct transfer){.handle = transfer->handle};
}
