/* Which paths are alive, and why; private to this folder. A path is alive if a root holds it, if a
 * living path refers to it, or if it is the .drv file that built a living path. */
#pragma once

#include "store/local/gc/collect.h"
#include "store/local/handle.h"
#include "store/util/buffer.h"

/* `{.store = STORE}` knows of no living path yet. */
struct liveness {
    struct store *store;
    struct map living; /* in the order found, to the `struct reason` of each */
    size_t expanded;   /* how many of them have been followed */
};

/* Takes a path as a root. */
void liveness_assume(struct liveness *liveness, const char *path, const char *holder);

/* Adds what the store's roots hold now. Only if the gate is closed is the answer complete, and only
 * then may it `prune` the records of links that are gone. */
bool liveness_update(struct liveness *liveness, bool prune, struct error *error);

static inline bool liveness_has(const struct liveness *liveness, const char *path)
{
    return map_has(&liveness->living, path);
}

/* Appends a shortest chain from a root to a living path, each step after a line break. */
void liveness_explain(const struct liveness *liveness, const char *path, struct buffer *text);

void liveness_free(struct liveness *liveness);
#define AUTO_LIVENESS CLEANUP(liveness_free) struct liveness
