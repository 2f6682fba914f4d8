#include "store/local/gc/liveness.h"

#include "store/local/gc/roots.h"
#include "store/local/record.h"
#include "store/local/session.h"
#include "store/util/text.h"

struct reason {
    char *holder;         /* for a root */
    const char *referrer; /* otherwise, a living path */
    bool is_deriver;      /* of `referrer`, which does not refer to it */
};

struct root_search {
    store_root_visitor *visit;
    void *context;
};

static void visit_temporary(void *context, const char *path, unsigned process)
{
    const struct root_search *search = context;
    AUTO_FREE char *holder = text_format("process %u", process);
    search->visit(search->context, path, holder);
}

/* In this order, since a process turns a temporary root into a link and then ends. */
static bool each_root(struct store *store, bool prune, store_root_visitor *visit, void *context,
                      struct error *error)
{
    return sessions_each_root(store, visit_temporary, &(struct root_search){visit, context},
                              error) &&
           links_each_root(store, prune, visit, context, error);
}

bool store_each_root(struct store *store, store_root_visitor *visit, void *context,
                     struct error *error)
{
    store_spend_reserve(store);
    return store_prepare(store, error) && each_root(store, false, visit, context, error);
}

static void add(struct liveness *liveness, const char *path, struct reason reason)
{
    struct map_entry *entry = map_insert(&liveness->living, slice_of(path));
    if (entry->value)
        return;
    reason.holder = text_copy(reason.holder);
    entry->value = memcpy(NEW(struct reason), &reason, sizeof reason);
}

void liveness_assume(struct liveness *liveness, const char *path, const char *holder)
{
    add(liveness, path, (struct reason){.holder = (char *)holder});
}

static void assume_root(void *liveness, const char *path, const char *holder)
{
    liveness_assume(liveness, path, holder);
}

/* A root that becomes valid only later is not followed. Its references are safe all the same,
 * since no record is deleted while another refers to it. */
bool liveness_update(struct liveness *liveness, bool prune, struct error *error)
{
    AUTO_TRANSACTION transaction = {0};
    if (!each_root(liveness->store, prune, assume_root, liveness, error) ||
        !transaction_read(liveness->store, &transaction, error))
        return false;
    for (; liveness->expanded < liveness->living.count; liveness->expanded++) {
        const char *path = liveness->living.items[liveness->expanded].key;
        AUTO_PATH_INFO info = {0};
        int64_t id = 0;
        if (!record_find(&transaction, path, &id, error) ||
            (id && !record_read(&transaction, id, &info, error)))
            return false;
        VECTOR_EACH (reference, &info.references)
            add(liveness, *reference, (struct reason){.referrer = path});
        if (info.deriver)
            add(liveness, info.deriver, (struct reason){.referrer = path, .is_deriver = true});
    }
    return true;
}

void liveness_explain(const struct liveness *liveness, const char *path, struct buffer *text)
{
    AUTO_VECTOR(const char *) chain = {0};
    while (path) {
        VECTOR_PUSH(&chain, path);
        path = ((const struct reason *)map_get(&liveness->living, path))->referrer;
    }
    for (size_t i = chain.count; i-- > 0;) {
        const struct reason *reason = map_get(&liveness->living, chain.items[i]);
        if (reason->holder)
            buffer_format(text, "\n  %s", reason->holder);
        buffer_format(text, "\n  %s %s",
                      reason->holder       ? "holds"
                      : reason->is_deriver ? "which was built from"
                                           : "which refers to",
                      chain.items[i]);
    }
}

void liveness_free(struct liveness *liveness)
{
    VECTOR_EACH (entry, &liveness->living) {
        free(((struct reason *)entry->value)->holder);
        free(entry->value);
    }
    map_free(&liveness->living);
}
