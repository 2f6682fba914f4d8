/* How paths become valid: write them in a staging directory, verify them there, and commit.
 * A kill, a full disk or a power cut at any point leaves each path either valid and whole, or not
 * valid; the next command removes the files of the invalid ones. */
#pragma once

#include "store/local/store.h"

/* A directory that only this user can enter, on the store's file system. `{0}` is none. To keep
 * something beyond the process, other than by committing it, rename it out. */
struct staging {
    char *path;     /* physical and absolute */
    int descriptor; /* of that directory */
};

bool staging_create(struct store *store, struct staging *staging, struct error *error);

/* Removes it with all that was not committed. */
void staging_free(struct staging *staging);
#define AUTO_STAGING CLEANUP(staging_free) struct staging

/* One path to commit. It owns nothing. */
struct store_entry {
    const struct path_info *info; /* the caller vouches that it describes the tree */
    const char *tree; /* physical and absolute: in staging, or already in its final place */
    bool replace;     /* repair: if it is valid but damaged, swap its contents and its record */
    bool unpacked;    /* nothing but a tree_writer has touched the tree, which spares some checks */
};

/* Canonicalises the trees, makes them durable, moves them into place and registers them, all or
 * none. Each reference must be valid or among the entries, in any order. A path that is already
 * valid stays as it is. Every path becomes a temporary root.
 *
 * The cost of syncing is per call more than per entry, so commit what is ready together. */
bool store_commit(struct store *store, const struct store_entry *entries, size_t count,
                  struct error *error);

/* The same. After a failure, `*culprit` is the `info` of the one entry that caused it, and the
 * others can be committed without it; or it is NULL, and none can. */
bool store_commit_or_blame(struct store *store, const struct store_entry *entries, size_t count,
                           const struct path_info **culprit, struct error *error);

/* A small plain file held in memory, such as a .drv. It owns nothing. */
struct store_text {
    const char *path;
    struct slice contents;
    const struct strings *references; /* a set, or NULL */
    const char *content_address;      /* as in path_info, or NULL */
};

/* Like store_commit, for thousands of files in a call. A valid one that is lost is written again.
 */
bool store_add_texts(struct store *store, const struct store_text *texts, size_t count,
                     struct error *error);

/* These amend the record of valid paths. */

/* Adds each info's signatures to the path that it names. */
bool store_add_signatures(struct store *store, const struct path_info *infos, size_t count,
                          struct error *error);
bool store_mark_reproduced(struct store *store, const char *path, bool reproduced,
                           struct error *error);
