#include "src/cli/open_store.h"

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
