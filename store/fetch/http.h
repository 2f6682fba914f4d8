/* An HTTP client on libcurl's multi interface.
 *
 * It has no thread of its own. A caller borrows a set of open connections, drives it until its
 * requests are answered, and hands it back, so bytes go from the socket to the caller's sink with
 * no copy and no hand-over. TLS is always verified; netrc and the proxy variables are honoured.
 * Passing faults are retried, and a cut download is resumed. No message holds a credential. */
#pragma once

#include "store/fetch/settings.h"
#include "store/util/reporter.h"
#include "store/util/stream.h"

enum http_method { HTTP_GET, HTTP_HEAD, HTTP_PUT, HTTP_POST, HTTP_DELETE };

/* Credentials for AWS Signature Version 4. */
struct http_signer {
    char *scope; /* as libcurl wants it: "aws:amz:REGION:s3" */
    char *key_id;
    char *secret;
};

/* A request, which borrows all that it points at, and what came of it. */
struct http_exchange {
    enum http_method method;
    const char *url;
    const char *const *headers;       /* "Name: value"; ends in NULL; may be NULL */
    const struct http_signer *signer; /* may be NULL */
    struct slice body;                /* for PUT and POST */
    int body_file;                    /* if `body.data` is NULL, `body.length` bytes of this file */
    uint64_t body_offset;             /* where in `body_file` they start */
    struct sink *sink;                /* gets a successful answer's body; NULL discards it */
    struct activity *activity;        /* gets the progress; may be NULL */
    struct buffer *entity_tag;        /* gets the answer's ETag; may be NULL */
    struct buffer *final_url;         /* gets the URL after redirections; may be NULL */
    struct buffer *link;              /* gets the Link headers, of redirections too; may be NULL */
    const char *range;      /* for GET, as in "0-99" or "-100"; a server may send all regardless */
    uint64_t silence_limit; /* seconds, if shorter than the setting; 0 for the setting */
    bool compressible;      /* the server may compress it on the way. Not for archives, which some
                               servers label as if they had done so */
    bool optional;          /* 403, 404 and 410 are answers, not failures */
    bool impatient;         /* the caller has somewhere else to go: an attempt that gains nothing is
                               repeated once and quietly, and not at all after a timeout, unless
                               the server asks for a pause */

    bool found; /* set on return: false if the server says that an optional thing is not there */
};

struct http_client;

/* Borrows both arguments. The client may be used from several threads at once. */
struct http_client *http_open(const struct fetch_settings *settings, struct reporter *reporter);
void http_close(struct http_client *client);

/* What it was opened with. */
const struct fetch_settings *http_settings(const struct http_client *client);
struct reporter *http_reporter(const struct http_client *client);

/* After a failure that is not the sink's own, `error->system_code` is ENOENT (404, 410), EACCES
 * (401, 403), EPERM (any other refusal), ETIMEDOUT, or EHOSTDOWN (any other fault of the server or
 * the network). */
bool http_send(struct http_client *client, struct http_exchange *exchange, struct error *error);

/* Keeps up to `http_connections` in flight, and drops them all at the first failure. */
bool http_send_all(struct http_client *client, struct http_exchange *exchanges, size_t count,
                   struct error *error);
