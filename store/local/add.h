/* Copying the user's files into the store, under a path that their contents decide. */
#pragma once

#include "store/format/content_address.h"
#include "store/format/nar.h"
#include "store/local/commit.h"

struct store_source {
    const char *file;              /* physical; a link is followed only if `flat` */
    const char *name;              /* of the store path */
    bool flat;                     /* address one file by its bytes, not by its NAR */
    enum hash_algorithm algorithm; /* of the address; HASH_UNKNOWN stands for SHA-256 */
    const struct hash *expected;   /* any other hash is an error, and stores nothing; may be NULL */
    struct nar_filter *filter;     /* asked once per entry, on the calling thread; may be NULL */
    bool likely_new;               /* copy at once, rather than hash first to see if it is there */
    bool repair;                   /* replace the path's contents if it is valid but damaged */
    struct content_references references; /* valid paths; they enter the path and the record */
};

/* The hash and the path that the source would get. They need no store. */
bool store_source_hash(const struct store_source *source, struct hash *hash, struct error *error);
bool store_source_path(const struct store_source *source, char **path, struct error *error);

/* Hashes a tree in the way that `address` was made, for comparing with it. `nar_hash` is known to
 * be the tree's. Fails if the address is that of a plain file, and the tree is not one. */
bool store_tree_hash(const char *tree, const struct hash *nar_hash,
                     const struct content_address *address, struct hash *hash, struct error *error);

/* Makes the source's path valid and a temporary root. It takes the path's lock, so hold none. */
bool store_add_source(struct store *store, const struct store_source *source, char **path,
                      struct error *error);

/* Like store_add_texts, for trees that refer to nothing: `contents` is the NAR of each. It takes
 * their locks, so hold none. */
bool store_add_archives(struct store *store, const struct store_text *archives, size_t count,
                        struct error *error);
