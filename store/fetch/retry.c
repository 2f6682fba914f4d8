#include "store/fetch/retry.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <sodium.h>
#include <stdatomic.h>
#include <sys/param.h>
#include <time.h>

#include "store/util/clock.h"
#include "store/util/text.h"

enum {
    FIRST_PAUSE_MS = 250,
    LONGEST_PAUSE_MS = 60 * 1000,
    WARNING_INTERVAL_MS = 10 * 1000,
    /* How many seconds in a row a server may ask to be left alone for. */
    PATIENCE = 10 * 60,
    LITTLE_PATIENCE = 60,
};

/* S3 explains itself in XML. Its code is one word; the rest may quote credentials. */
static struct slice s3_code(const struct http_answer *answer)
{
    const char *tag = strstr(buffer_text(&answer->held), "<Code>");
    struct slice code = {tag ? tag + strlen("<Code>") : "", 0};
    while (code.length < 64 && isalnum((unsigned char)code.data[code.length]))
        code.length++;
    return code;
}

/* These come with any status, 200 and 400 among them. */
static bool is_passing_code(struct slice code)
{
    static const char *const codes[] = {"ConditionalRequestConflict",
                                        "IncompleteBody",
                                        "InternalError",
                                        "OperationAborted",
                                        "PriorRequestNotComplete",
                                        "RequestLimitExceeded",
                                        "RequestThrottled",
                                        "RequestTimeout",
                                        "RequestTimeoutException",
                                        "ServiceUnavailable",
                                        "SlowDown",
                                        "Throttling",
                                        "ThrottlingException"};
    for (size_t i = 0; i < ARRAY_LENGTH(codes); i++)
        if (slice_is(code, codes[i]))
            return true;
    return false;
}

bool retry_judge_refusal(struct transfer *transfer, struct error *error)
{
    long status = transfer_status(transfer);
    struct slice code = s3_code(&transfer->answer);
    if (code.length)
        error_set(error, "HTTP status %ld (%.*s)", status, SLICE_PRINT(code));
    else
        error_set(error, "HTTP status %ld", status);

    bool missing = status == 404 || status == 410;
    bool passing = status == 408 || status == 429 || is_passing_code(code) ||
                   (transfer->answer.retry_after.length && !missing && status != 401) ||
                   (status >= 500 && status != 501 && status != 505 && status != 507);
    if (status == 416 && transfer->delivered && !transfer->ranges_refused)
        passing = transfer->ranges_refused = true;
    error->system_code = passing ? EHOSTDOWN : missing ? ENOENT : EPERM;
    if (!passing && (status == 401 || status == 403)) {
        error_hint(error, "if the server needs a password, put it in ~/.netrc or --netrc-file");
        error->system_code = EACCES;
    }
    return passing;
}

bool retry_judge_fault(struct transfer *transfer, CURLcode result, struct error *error)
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
        if (transfer_status(transfer) / 100 == 3) {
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

/* Retry-After is a number of seconds or a date. The date is by the server's clock, which ours may
 * not agree with. */
static uint64_t seconds_asked(const struct http_answer *answer)
{
    uint64_t seconds = 0;
    if (slice_to_unsigned(buffer_slice(&answer->retry_after), &seconds))
        return seconds;
    time_t until = libcurl.curl_getdate(buffer_text(&answer->retry_after), NULL);
    time_t now = libcurl.curl_getdate(buffer_text(&answer->date), NULL);
    now = now < 0 ? time(NULL) : now;
    return until > now ? (uint64_t)(until - now) : 0;
}

/* The whole batch holds back, since its requests go to the same server. */
static bool wait_as_asked(struct transfer *transfer, uint64_t seconds, struct reporter *reporter,
                          struct error *error)
{
    uint64_t patience = transfer->exchange->impatient ? LITTLE_PATIENCE : PATIENCE;
    if (seconds > patience - transfer->waited) {
        error_set(error, "%s; the server asks for a pause of %" PRIu64 " s", error->message,
                  seconds);
        error->system_code = EHOSTDOWN;
        return error_hint(error, "try again later");
    }
    int64_t now = clock_milliseconds();
    if (*transfer->batch_resumes_at <= now)
        report(reporter, REPORT_WARNING, "%s; trying again in %" PRIu64 " s, as the server asks",
               error->message, seconds);
    transfer->waited += seconds;
    transfer->resume_at = now + (int64_t)seconds * 1000;
    *transfer->batch_resumes_at = MAX(*transfer->batch_resumes_at, transfer->resume_at);
    return true;
}

/* Without a network, every download of a hundred would warn of each attempt. */
static bool may_warn(const struct transfer *transfer)
{
    int64_t now = clock_milliseconds(), until = *transfer->quiet_until;
    return now >= until &&
           atomic_compare_exchange_strong(transfer->quiet_until, &until, now + WARNING_INTERVAL_MS);
}

bool retry_schedule(struct transfer *transfer, struct reporter *reporter, struct error *error)
{
    uint64_t asked = seconds_asked(&transfer->answer);
    bool throttled = asked || transfer_status(transfer) == 429 ||
                     slice_is(s3_code(&transfer->answer), "SlowDown");
    bool impatient = transfer->exchange->impatient;
    if (transfer->delivered > transfer->delivered_before)
        transfer->waited = transfer->failures = 0;
    else if (++transfer->failures >= transfer->settings->download_attempts ||
             (impatient && !throttled &&
              (transfer->failures > 1 || error->system_code == ETIMEDOUT)))
        return false;
    if (asked)
        return wait_as_asked(transfer, asked, reporter, error);

    /* Pauses double, and do not fall in step between clients. */
    uint64_t pause = (FIRST_PAUSE_MS / 2) << MIN(transfer->failures, 10);
    pause += randombytes_uniform(pause / 2);
    transfer->resume_at = clock_milliseconds() + (int64_t)MIN(pause, LONGEST_PAUSE_MS);
    report(reporter, !impatient && may_warn(transfer) ? REPORT_WARNING : REPORT_DETAIL, "%s; %s",
           error->message, transfer->delivered ? "resuming" : "trying again");
    return true;
}
