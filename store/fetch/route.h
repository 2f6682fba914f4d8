/* The way to a kind of mirror: kiln's settings, with the certificate authorities and proxies that
 * the machine's pip, conda or apt is set to use for it. For mirror.c only. */
#pragma once

#include <pthread.h>

#include "store/fetch/http.h"

enum { ROUTE_COUNT = 3 };

/* Start with the first three fields. */
struct routes {
    const struct fetch_settings *settings;
    struct http_client *http;
    pthread_mutex_t mutex; /* guards the rest */
    struct route {
        bool asked;
        struct fetch_settings settings; /* owns `ssl_cert_file` and `proxies` */
        struct http_client *http;       /* NULL if the usual one serves */
    } of_manager[ROUTE_COUNT];
};

/* Lends the client for the mirror of that name. */
bool routes_find(struct routes *routes, const char *name, struct http_client **http,
                 struct error *error);

void routes_free(struct routes *routes);
