#include "store/fetch/route.h"

#include "store/fetch/certificates.h"
#include "store/fetch/host_config/host_config.h"
#include "store/util/text.h"
#include "store/util/thread.h"

static const struct manager {
    const char *name;
    const char *mirrors; /* what their names start with */
    bool (*ask)(struct host_route *route, struct error *error);
} managers[ROUTE_COUNT] = {
    {"conda", "conda-", host_config_conda_route},
    {"apt", "debian", host_config_apt_route},
    {"pip", "pypi", host_config_pip_route},
};

static void host_route_free(struct host_route *found)
{
    free(found->certificates);
    strings_free(&found->proxies);
}

static bool open_route(const struct routes *routes, const struct manager *manager,
                       struct route *route, struct error *error)
{
    CLEANUP(host_route_free) struct host_route found = {0};
    AUTO_FREE char *bundle = NULL;
    if (!manager->ask(&found, error)) {
        error_context(error, "cannot follow this machine's settings for %s", manager->name);
        error->system_code = 0;
        return false;
    }
    AUTO_ERROR unread = {0};
    if (found.certificates &&
        !text_equal(found.certificates, certificates_chosen(routes->settings) ?: "") &&
        !certificates_combine(routes->settings, found.certificates, &bundle, &unread)) {
        report(http_reporter(routes->http), REPORT_WARNING,
               "doing without %s's certificate authorities: %s", manager->name, unread.message);
        free(TAKE(bundle));
    }
    route->asked = true;
    if (!bundle && !found.proxies.count)
        return true;
    route->settings = *routes->settings;
    route->settings.ssl_cert_file = TAKE(bundle) ?: text_copy(routes->settings->ssl_cert_file);
    strings_add_all(&route->settings.proxies, &found.proxies);
    route->http = http_open(&route->settings, http_reporter(routes->http));
    return true;
}

bool routes_find(struct routes *routes, const char *name, struct http_client **http,
                 struct error *error)
{
    WITH_MUTEX(&routes->mutex);
    *http = routes->http;
    for (size_t i = 0; i < ROUTE_COUNT; i++) {
        struct route *route = &routes->of_manager[i];
        if (!text_starts_with(name, managers[i].mirrors))
            continue;
        if (!route->asked && !open_route(routes, &managers[i], route, error))
            return false;
        *http = route->http ?: routes->http;
    }
    return true;
}

void routes_free(struct routes *routes)
{
    for (struct route *route = routes->of_manager; route < routes->of_manager + ROUTE_COUNT;
         route++) {
        if (route->http)
            http_close(route->http);
        free(route->settings.ssl_cert_file);
        strings_free(&route->settings.proxies);
    }
}
