#include "store/fetch/fetcher.h"

#include <unistd.h>

#include "store/fetch/download.h"
#include "store/fetch/mirror.h"
#include "store/fetch/url.h"
#include "store/util/file.h"

struct fetcher {
    const struct fetch_settings *settings;
    struct reporter *reporter;
    struct http_client *http;
    struct mirrors *mirrors;
};

struct fetcher *fetcher_open(const struct fetch_settings *settings, struct reporter *reporter)
{
    struct fetcher *fetcher = NEW(struct fetcher);
    fetcher->settings = settings;
    fetcher->reporter = reporter;
    fetcher->http = http_open(settings, reporter);
    fetcher->mirrors = mirrors_open(settings, fetcher->http);
    return fetcher;
}

void fetcher_close(struct fetcher **fetcher)
{
    if (!*fetcher)
        return;
    mirrors_close((*fetcher)->mirrors);
    http_close((*fetcher)->http);
    free(TAKE(*fetcher));
}

bool fetcher_is_offline(const struct fetcher *fetcher)
{
    return fetcher->settings->offline;
}

const struct fetch_settings *fetcher_settings(const struct fetcher *fetcher)
{
    return fetcher->settings;
}

struct http_client *fetcher_http(struct fetcher *fetcher)
{
    return fetcher->http;
}

struct mirrors *fetcher_mirrors(struct fetcher *fetcher)
{
    return fetcher->mirrors;
}

bool fetch_exchange(struct fetcher *fetcher, struct http_exchange *exchange, struct error *error)
{
    const char *url = exchange->url;
    AUTO_FREE char *shown = url_redact(url);
    struct activity *activity = activity_start(fetcher->reporter, ACTIVITY_DOWNLOAD, shown);
    exchange->activity = activity;
    bool succeeded = url_has_scheme(url, "mirror")
                         ? mirrors_fetch(fetcher->mirrors, url, exchange->sink, activity, error)
                     : url_has_scheme(url, "file")
                         ? download(fetcher->http, url, exchange->sink, activity, error)
                         : http_send(fetcher->http, exchange, error);
    activity_finish(TAKE(exchange->activity), succeeded);
    return succeeded;
}

bool fetch_url(struct fetcher *fetcher, const char *url, struct sink *sink, struct error *error)
{
    return fetch_exchange(fetcher, &(struct http_exchange){.url = url, .sink = sink}, error);
}

bool fetch_to_file(struct fetcher *fetcher, const char *url, int at, const char *path,
                   struct sink *observer, struct error *error)
{
    AUTO_CLOSE int file = -1;
    if (!file_open(at, path, O_WRONLY | O_CREAT | O_EXCL, &file, error))
        return false;
    struct file_sink sink = file_sink(file, path);
    struct tee_sink both = tee_sink(&sink.sink, observer);
    bool succeeded = fetch_url(fetcher, url, observer ? &both.sink : &sink.sink, error);
    if (succeeded && close(file_take(&file)) != 0)
        succeeded = error_system(error, "cannot write '%s'", path);
    if (!succeeded)
        unlinkat(at, path, 0);
    return succeeded;
}
