/* Deleting paths that nothing needs. It is safe beside any other work: others wait only while a
 * batch of records is deleted, and a kill leaves every path whole or not valid. */
#pragma once

#include "store/local/path_lock.h"

struct collection {
    bool dry_run;        /* only find what would go */
    uint64_t byte_limit; /* stop after this many bytes, least recently used first; 0 for no limit */
    uint64_t minimum_age; /* keep paths registered fewer seconds ago, and their closures */

    struct strings deleted; /* the result, for the caller to free */
    uint64_t bytes;         /* the NAR sizes of those */
};

/* Frees the blocks and inodes that the store keeps for a full disk, if it is full, until the handle
 * is closed. It is for work that frees space: even opening the database takes some. */
void store_spend_reserve(struct store *store);

bool store_collect(struct store *store, struct collection *collection, struct error *error);

struct deletion {
    bool with_referrers;  /* also delete what refers to the paths */
    bool with_references; /* also delete what nothing else needs of their closures */
};

/* Deletes valid paths. If one is still needed, it deletes nothing, and the error gives the chain
 * from a root. Of `collection`, only `dry_run` and the result count. */
bool store_delete(struct store *store, const struct strings *paths, struct deletion deletion,
                  struct collection *collection, struct error *error);

/* `holder` is a link, or "process PID". The path need not be valid. */
typedef void store_root_visitor(void *context, const char *path, const char *holder);
bool store_each_root(struct store *store, store_root_visitor *visit, void *context,
                     struct error *error);

/* While `lock` is held, every valid path stays so. It suits work on the whole store. */
bool store_pause_collector(struct store *store, struct path_lock *lock, struct error *error);
