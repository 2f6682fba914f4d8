#include "src/cli/publishing.h"

#include "src/cli/open_workshop.h"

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
