/* What the user can say about downloads. */
#pragma once

#include "store/util/strings.h"

struct fetch_settings {
    struct strings mirrors;            /* "NAME=ADDRESS" or "ADDRESS": see mirror.h */
    struct strings access_tokens;      /* "HOST=TOKEN", for forges */
    char *netrc_file;                  /* NULL stands for $NETRC, else ~/.netrc */
    char *ssl_cert_file;               /* NULL: the usual variables, else the system's */
    uint64_t connect_timeout;          /* seconds; 0 waits for ever */
    uint64_t stalled_download_timeout; /* seconds without a byte; 0 waits for ever */
    unsigned download_attempts;        /* in a row that gain nothing */
    unsigned http_connections;         /* requests in flight in one batch */
    bool offline;                      /* refuse everything but file:// */
    bool refresh;                      /* no setting of its own: the caches' `refresh` */
    struct strings proxies;   /* no setting: "SCHEME://HOST=URL", "SCHEME=URL" or "all=URL" */
    const char *solver_store; /* no setting: the store in which a pinned solver may be asked for its
                           registry's default address; NULL if none may */
};

/* The closest match for the URL among `proxies`; NULL leaves the choice to the usual variables. */
const char *fetch_settings_proxy(const struct fetch_settings *settings, const char *url);
