#include "src/cli/open_workshop.h"

#include "src/cli/open_store.h"
#include "store/cache/substituter.h"

static void close_build_context(void *resource)
{
    AUTO_FREE struct build_context *context = resource;
    substituter_close(&context->substituter);
    fetcher_close(&context->fetcher);
}

bool invocation_build_context(struct invocation *invocation, const struct build_context **context,
                              struct error *error)
{
    if (!invocation->context) {
        const struct settings *settings = &invocation->settings;
        struct build_context made = {.reporter = invocation->reporter,
                                     .caches = &settings->cache,
                                     .settings = &settings->build};
        if (!invocation_store(invocation, &made.store, error))
            return false;
        made.fetcher = fetcher_open(&settings->fetch, made.reporter);
        made.substituter =
            substituter_open(&settings->cache, made.store, made.fetcher, made.reporter);
        invocation->context = NEW(struct build_context);
        *invocation->context = made;
        invocation_defer(invocation, close_build_context, invocation->context);
    }
    *context = invocation->context;
    return true;
}
