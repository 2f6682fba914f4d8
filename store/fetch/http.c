#include "store/fetch/http.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "store/fetch/transfer.h"
#include "store/fetch/url.h"
#include "store/util/clock.h"
#include "store/util/file.h"
#include "store/util/interrupt.h"
#include "store/util/path.h"
#include "store/util/text.h"
#include "store/util/thread.h"

LIBRARY_DEFINE(libcurl, "libcurl.so.4", LIBCURL_FUNCTIONS);

enum { WIDTH_LIMIT = 256, NETRC_LIMIT = 1 << 20 };

/* A set of open connections, which one thread drives at a time. */
struct transfer_lane {
    struct transfer_lane *next; /* among the idle ones */
    CURLM *multi;
    size_t width;
    struct transfer slots[];
};

struct http_client {
    const struct fetch_settings *settings;
    struct reporter *reporter;
    _Atomic int64_t quiet_until; /* see struct transfer */
    pthread_mutex_t mutex;       /* guards the rest */
    struct transfer_lane *idle;
    bool started;
    int netrc_copy; /* a file in memory, or -1 */
    char *netrc;    /* its name, or NULL */
};

/* One call of http_send_all. */
struct request_batch {
    struct http_client *client;
    struct transfer_lane *lane;
    struct http_exchange *exchanges;
    size_t count;
    size_t started;
    size_t finished;
    int64_t resumes_at; /* the end of a pause that the server has asked for */
};

struct http_client *http_open(const struct fetch_settings *settings, struct reporter *reporter)
{
    struct http_client *client = NEW(struct http_client);
    *client = (struct http_client){settings, reporter, .mutex = PTHREAD_MUTEX_INITIALIZER,
                                   .netrc_copy = -1};
    return client;
}

const struct fetch_settings *http_settings(const struct http_client *client)
{
    return client->settings;
}

struct reporter *http_reporter(const struct http_client *client)
{
    return client->reporter;
}

void http_close(struct http_client *client)
{
    while (client->idle) {
        struct transfer_lane *lane = client->idle;
        client->idle = lane->next;
        for (size_t i = 0; i < lane->width; i++)
            libcurl.curl_easy_cleanup(lane->slots[i].handle);
        libcurl.curl_multi_cleanup(lane->multi);
        free(lane);
    }
    file_close(&client->netrc_copy);
    free(client->netrc);
    free(client);
}

/* libcurl takes a byte order mark for part of the first word, and then silently finds no password.
 * So it reads a clean copy. */
static bool load_netrc(struct http_client *client, struct error *error)
{
    AUTO_ERROR ignored = {0};
    AUTO_FREE char *home = NULL;
    AUTO_FREE char *path = text_copy(client->settings->netrc_file ?: getenv("NETRC"));
    bool named = path && *path;
    if (!named) {
        if (!path_home(&home, &ignored))
            return true;
        free(path);
        path = path_join(home, ".netrc");
    }
    AUTO_BUFFER contents = {0};
    if (!file_read(AT_FDCWD, path, NETRC_LIMIT, &contents, named ? error : &ignored))
        return !named;

    AUTO_BUFFER clean = {0};
    struct slice rest = buffer_slice(&contents);
    slice_skip_prefix(&rest, "\xef\xbb\xbf");
    for (struct slice line; slice_next_line(&rest, &line);)
        buffer_format(&clean, "%.*s\n", SLICE_PRINT(line));
    client->netrc_copy = memfd_create("netrc", MFD_CLOEXEC);
    if (client->netrc_copy < 0)
        return error_system(error, "cannot copy '%s'", path);
    client->netrc = text_format("/proc/self/fd/%d", client->netrc_copy);
    struct file_sink sink = file_sink(client->netrc_copy, path);
    return sink_write(&sink.sink, clean.data, clean.length, error);
}

static bool client_start(struct http_client *client, struct error *error)
{
    if (!library_load(&libcurl.library, error) || !load_netrc(client, error))
        return false;
    CURLcode result = libcurl.curl_global_init(CURL_GLOBAL_DEFAULT);
    client->started = result == CURLE_OK;
    return client->started ||
           error_set(error, "cannot start libcurl: %s", libcurl.curl_easy_strerror(result));
}

static bool lane_borrow(struct http_client *client, struct transfer_lane **borrowed,
                        struct error *error)
{
    WITH_MUTEX(&client->mutex);
    if (!client->started && !client_start(client, error))
        return false;
    if (client->idle) {
        *borrowed = client->idle;
        client->idle = client->idle->next;
        return true;
    }
    CURLM *multi = libcurl.curl_multi_init();
    if (!multi)
        return error_set(error, "cannot start libcurl");
    size_t width = client->settings->http_connections;
    if (width == 0 || width > WIDTH_LIMIT)
        width = WIDTH_LIMIT;
    /* By default it would close connections whenever few requests are in flight. */
    libcurl.curl_multi_setopt(multi, CURLMOPT_MAXCONNECTS, (long)width);
    *borrowed = memory_zeroed(1, sizeof(struct transfer_lane) + width * sizeof(struct transfer));
    (*borrowed)->multi = multi;
    (*borrowed)->width = width;
    return true;
}

static void lane_return(struct http_client *client, struct transfer_lane *lane)
{
    for (struct transfer *slot = lane->slots; slot < lane->slots + lane->width; slot++) {
        if (!slot->exchange)
            continue;
        if (slot->handle)
            libcurl.curl_multi_remove_handle(lane->multi, slot->handle);
        transfer_clear(slot);
    }
    WITH_MUTEX(&client->mutex);
    lane->next = client->idle;
    client->idle = lane;
}

static bool check_multi(CURLMcode result, struct error *error)
{
    return result == CURLM_OK ||
           error_set(error, "libcurl failed: %s", libcurl.curl_multi_strerror(result));
}

static bool attempt(struct request_batch *batch, struct transfer *transfer, struct error *error)
{
    return transfer_prepare(transfer, error) &&
           check_multi(libcurl.curl_multi_add_handle(batch->lane->multi, transfer->handle), error);
}

static bool conclude(struct request_batch *batch, struct transfer *transfer, CURLcode result,
                     struct error *error)
{
    libcurl.curl_multi_remove_handle(batch->lane->multi, transfer->handle);
    if (!transfer_conclude(transfer, result, batch->client->reporter, error))
        return false;
    if (transfer->resume_at)
        return true;
    transfer_clear(transfer);
    batch->finished++;
    /* Under a rate limit the same few may lose each time, while the batch as a whole gains. */
    struct transfer_lane *lane = batch->lane;
    for (struct transfer *slot = lane->slots; slot < lane->slots + lane->width; slot++)
        if (slot->waited)
            slot->waited = slot->failures = 0;
    return true;
}

/* Fills free slots, and starts the retries that are due. */
static bool start_due(struct request_batch *batch, struct error *error)
{
    struct transfer_lane *lane = batch->lane;
    int64_t now = clock_milliseconds();
    if (now < batch->resumes_at)
        return true;
    for (struct transfer *slot = lane->slots; slot < lane->slots + lane->width; slot++) {
        if (!slot->exchange && batch->started < batch->count) {
            slot->exchange = &batch->exchanges[batch->started++];
            slot->exchange->found = false;
            slot->settings = batch->client->settings;
            slot->netrc = batch->client->netrc;
            slot->quiet_until = &batch->client->quiet_until;
            slot->batch_resumes_at = &batch->resumes_at;
        } else if (!slot->resume_at || slot->resume_at > now) {
            continue;
        }
        if (!attempt(batch, slot, error))
            return false;
    }
    return true;
}

/* Concludes the attempts that have ended or stalled, and says when to look again. */
static bool conclude_ended(struct request_batch *batch, int64_t *wait, struct error *error)
{
    struct transfer_lane *lane = batch->lane;
    int queued = 0;
    for (CURLMsg *message; (message = libcurl.curl_multi_info_read(lane->multi, &queued));) {
        char *transfer = NULL;
        libcurl.curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
        if (!conclude(batch, (struct transfer *)transfer, message->data.result, error))
            return false;
        *wait = 0;
    }
    int64_t now = clock_milliseconds();
    for (struct transfer *slot = lane->slots; slot < lane->slots + lane->width; slot++) {
        if (!slot->exchange)
            continue;
        if (!interrupt_check_silence(slot->heard_at, error))
            return false;
        int64_t due =
            slot->resume_at ? MAX(slot->resume_at, batch->resumes_at) : transfer_deadline(slot);
        int64_t left = due - now;
        if (left <= 0 && !slot->resume_at &&
            !conclude(batch, slot, CURLE_OPERATION_TIMEDOUT, error))
            return false;
        if (left < *wait)
            *wait = left;
    }
    return true;
}

static bool drive(struct request_batch *batch, struct error *error)
{
    CURLM *multi = batch->lane->multi;
    while (batch->finished < batch->count) {
        int running = 0;
        int64_t wait = INTERRUPT_POLL_MS;
        if (!interrupt_check(error) || !start_due(batch, error) ||
            !check_multi(libcurl.curl_multi_perform(multi, &running), error) ||
            !conclude_ended(batch, &wait, error))
            return false;
        struct curl_waitfd signal = {interrupt_descriptor(), CURL_WAIT_POLLIN, 0};
        if (wait > 0 &&
            !check_multi(libcurl.curl_multi_poll(multi, &signal, signal.fd >= 0, (int)wait, NULL),
                         error))
            return false;
    }
    return true;
}

static bool check_url(const struct http_client *client, const char *url, struct error *error)
{
    bool supported = url_has_scheme(url, "http") || url_has_scheme(url, "https");
    if (supported && !client->settings->offline)
        return true;
    AUTO_FREE char *shown = url_redact(url);
    if (!supported) {
        error_set(error, "cannot download '%s': kiln does not know that kind of URL", shown);
        return error_hint(error, "use https://, http://, file:// or mirror://");
    }
    error_set(error, "cannot reach '%s': kiln is offline", shown);
    error->system_code = EHOSTDOWN;
    return error_hint(error, "leave out --offline");
}

bool http_send_all(struct http_client *client, struct http_exchange *exchanges, size_t count,
                   struct error *error)
{
    for (size_t i = 0; i < count; i++) {
        if (!check_url(client, exchanges[i].url, error))
            return false;
    }
    if (count == 0)
        return true;
    struct request_batch batch = {.client = client, .exchanges = exchanges, .count = count};
    if (!lane_borrow(client, &batch.lane, error))
        return false;
    bool succeeded = drive(&batch, error);
    lane_return(client, batch.lane);
    return succeeded;
}

bool http_send(struct http_client *client, struct http_exchange *exchange, struct error *error)
{
    return http_send_all(client, exchange, 1, error);
}
