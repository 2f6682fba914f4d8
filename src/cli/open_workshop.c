#include "src/cli/open_workshop.h"

#include "src/cli/open_store.h"
#include "store/cache/substituter.h"

static void close_workshop(void *resource)
{
    AUTO_FREE struct workshop *workshop = resource;
    substituter_close(&workshop->substituter);
    fetcher_close(&workshop->fetcher);
}

bool invocation_workshop(struct invocation *invocation, const struct workshop **workshop,
                         struct error *error)
{
    if (!invocation->workshop) {
        const struct settings *settings = &invocation->settings;
        struct workshop made = {.reporter = invocation->reporter,
                                .caches = &settings->cache,
                                .settings = &settings->build};
        if (!invocation_store(invocation, &made.store, error))
            return false;
        made.fetcher = fetcher_open(&settings->fetch, made.reporter);
        made.substituter =
            substituter_open(&settings->cache, made.store, made.fetcher, made.reporter);
        invocation->workshop = NEW(struct workshop);
        *invocation->workshop = made;
        invocation_defer(invocation, close_workshop, invocation->workshop);
    }
    *workshop = invocation->workshop;
    return true;
}
