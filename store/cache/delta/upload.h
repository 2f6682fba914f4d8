/* Makes the deltas of a path that is being published, and puts them in the cache. */
#pragma once

#include "store/cache/delta/bases.h"

/* Threads may share it. It borrows all that it points to. */
struct delta_uploader {
    struct cache *cache;
    struct store *store;
    const struct delta_bases *bases;
    const char *spool_directory;
};

/* Whether that takes several threads, and the memory that encoder.h states. */
bool delta_upload_is_heavy(const struct delta_uploader *uploader, const struct path_info *target);

/* Adds to `narinfo`, whose archive is packed, the deltas that save at least a quarter of it. A base
 * that this store lacks is downloaded. One that cannot be read only draws a warning. */
bool delta_upload(const struct delta_uploader *uploader, struct narinfo *narinfo,
                  struct error *error);
