/* Downloads by URL: http, https, file and mirror. One fetcher serves any number of threads, which
 * share its connections. Opening one costs nothing: libcurl is loaded by the first request. */
#pragma once

#include "store/fetch/settings.h"
#include "store/util/reporter.h"
#include "store/util/stream.h"

struct fetcher;

/* Borrows both arguments. */
struct fetcher *fetcher_open(const struct fetch_settings *settings, struct reporter *reporter);

void fetcher_close(struct fetcher **fetcher);
#define AUTO_FETCHER CLEANUP(fetcher_close) struct fetcher

/* Gives `sink` each byte once and in order, whatever retries that takes, and reports a download
 * activity. If there is no such file, `error->system_code` is ENOENT. */
bool fetch_url(struct fetcher *fetcher, const char *url, struct sink *sink, struct error *error);

/* Like fetch_url, with the `url` and `sink` of an exchange, whose other fields count for HTTP. */
struct http_exchange;
bool fetch_exchange(struct fetcher *fetcher, struct http_exchange *exchange, struct error *error);

/* Like fetch_url, into a file that must not exist yet and is removed on failure. `observer`, which
 * may be NULL, also sees the bytes: pass a hasher's sink. */
bool fetch_to_file(struct fetcher *fetcher, const char *url, int at, const char *path,
                   struct sink *observer, struct error *error);

bool fetcher_is_offline(const struct fetcher *fetcher);
const struct fetch_settings *fetcher_settings(const struct fetcher *fetcher);

/* The layers below, for callers that need more than a download. */
struct http_client *fetcher_http(struct fetcher *fetcher);
struct mirrors *fetcher_mirrors(struct fetcher *fetcher);
