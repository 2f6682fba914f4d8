/* NAR, the canonical archive of a file tree. It records names, contents, link targets and the
 * executable bit, and nothing else, so equal trees give equal bytes. Both directions stream, in
 * memory that does not grow with the size of files. */
#pragma once

#include "store/format/tree.h"
#include "store/util/hash.h"

#define NAR_MAGIC "nix-archive-1"

/* Chooses what enters an archive. It is asked in archive order, about neither the root nor anything
 * below a directory that it left out. */
struct nar_filter {
    /* `path` is relative to the root, as in "src/main.c". Returns false on failure. */
    bool (*choose)(struct nar_filter *filter, const char *path, enum tree_type type, bool *keep,
                   struct error *error);
};

/* Archives a file, link or directory without following links. `filter` may be NULL. Refuses special
 * files, and files whose size changes meanwhile. */
bool nar_write(int at, const char *path, struct nar_filter *filter, struct sink *sink,
               struct error *error);

/* The hash of that archive. `size` may be NULL. */
bool nar_hash(int at, const char *path, struct nar_filter *filter, enum hash_algorithm algorithm,
              struct hash *hash, uint64_t *size, struct error *error);

/* The SHA-256 and size of the archive of one plain file with these contents. */
struct hash nar_hash_contents(struct slice contents, uint64_t *size);

/* Turns the bytes of an archive, in pieces of any size, into a tree, through the confined writer.
 * It takes canonical archives only: names in strict order, zero padding, nothing after the end. */
struct nar_unpacker;

/* The tree will be `name` in the directory `at`, where nothing of that name may exist. After a
 * failure, what was written is the caller's to remove: unpack into a staging directory. */
struct nar_unpacker *nar_unpacker_new(int at, const char *name);

/* The same for a tree on its way into the store: its files are read-only and dated at once. */
struct nar_unpacker *nar_unpacker_new_sealed(int at, const char *name);

struct sink *nar_unpacker_sink(struct nar_unpacker *unpacker);

/* Fails if the archive is incomplete. Until it or nar_unpacker_free returns, other threads may
 * still be writing files. */
bool nar_unpacker_finish(struct nar_unpacker *unpacker, struct error *error);

void nar_unpacker_free(struct nar_unpacker **unpacker);
#define AUTO_NAR_UNPACKER CLEANUP(nar_unpacker_free) struct nar_unpacker
