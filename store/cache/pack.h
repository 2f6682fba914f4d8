/* Turns a store path into the archive that a cache holds, in one pass. */
#pragma once

#include "store/cache/narinfo.h"
#include "store/local/store.h"
#include "store/util/stream.h"

/* Whether it is packed on several threads, with the memory that zstd_frames.h states. */
bool pack_is_heavy(const struct path_info *info, struct compression_options options);

/* Packs the path `narinfo->info`, and fills in the archive's compression, hash and size. Fails if
 * the path's contents are not those on record. */
bool pack(struct store *store, struct compression_options options, struct narinfo *narinfo,
          struct sink *output, struct error *error);

/* The same check, on the NAR as it is. */
bool pack_plain(struct store *store, const struct path_info *info, struct sink *output,
                struct error *error);

/* Holds a compressed archive until it is complete, since its name is its hash: in memory while it
 * is small, and then in a temporary file. */

struct spool {
    struct sink sink;
    const char *directory; /* for the temporary file; borrowed */
    uint64_t size;
    struct buffer memory; /* all of it, unless there is a file */
    char *file;           /* NULL while there is none */
    int descriptor;
};

struct spool spool_start(const char *directory);

/* Gives it a name in the same file system. It appears there whole. */
bool spool_keep(struct spool *spool, const char *path, struct error *error);

void spool_free(struct spool *spool);
#define AUTO_SPOOL CLEANUP(spool_free) struct spool
