#include "src/cli/invocation.h"

#include "store/cache/substituter.h"

static void close_store(void *store)
{
    store_close(store);
}

bool invocation_store(struct invocation *invocation, struct store **store, struct error *error)
{
    if (!invocation->store) {
        if (!store_open(&invocation->settings.store, invocation->reporter, &invocation->store,
                        error))
            return false;
        invocation_defer(invocation, close_store, &invocation->store);
    }
    *store = invocation->store;
    return true;
}

static void close_fetcher(void *fetcher)
{
    fetcher_close(fetcher);
}

struct fetcher *invocation_fetcher(struct invocation *invocation)
{
    if (!invocation->fetcher) {
        struct store *store = NULL;
        AUTO_ERROR ignored = {0}; /* whoever needs the store will say */
        if (invocation_store(invocation, &store, &ignored))
            invocation->settings.fetch.solver_store = store_root(store);
        invocation->settings.fetch.refresh = invocation->settings.cache.refresh;
        invocation->fetcher = fetcher_open(&invocation->settings.fetch, invocation->reporter);
        invocation_defer(invocation, close_fetcher, &invocation->fetcher);
    }
    return invocation->fetcher;
}

static void close_build_context(void *resource)
{
    AUTO_FREE struct build_context *context = resource;
    substituter_close(&context->substituter);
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
        made.fetcher = invocation_fetcher(invocation);
        made.substituter =
            substituter_open(&settings->cache, made.store, made.fetcher, made.reporter);
        invocation->context = NEW(struct build_context);
        *invocation->context = made;
        invocation_defer(invocation, close_build_context, invocation->context);
    }
    *context = invocation->context;
    return true;
}

static void close_cache(void *resource)
{
    struct cache *cache = resource;
    cache_close(&cache);
}

bool invocation_publication(struct invocation *invocation, const char *url, bool create,
                            struct publication *publication, struct error *error)
{
    const struct settings *settings = &invocation->settings;
    const struct build_context *context = NULL;
    struct cache *cache = NULL;
    if (!invocation_build_context(invocation, &context, error) ||
        !cache_open(url, context->fetcher, invocation->reporter, &cache, error))
        return false;
    invocation_defer(invocation, close_cache, cache);
    *publication = (struct publication){
        .store = context->store,
        .cache = cache,
        .settings = &settings->cache,
        .width = settings->build.max_substitution_jobs,
        .skip_sync = settings->store.skip_sync,
    };
    /* A bad key should show before a long build, not after it. */
    AUTO_SIGNER signer = {0};
    return publication_signer(publication, &signer, error) && cache_connect(cache, create, error);
}

void invocation_release(struct invocation *invocation)
{
    for (size_t i = invocation->deferred.count; i-- > 0;)
        invocation->deferred.items[i].release(invocation->deferred.items[i].resource);
    free(invocation->deferred.items);
    if (invocation->command)
        flags_release(invocation->command->flags, invocation->flags);
    free(invocation->flags);
    strings_free(&invocation->operands);
    flags_release(all_settings, &invocation->settings);
}
