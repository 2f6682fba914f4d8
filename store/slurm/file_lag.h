/* An NFS client remembers that a file is missing, for up to a minute, after another machine has
 * made it. So what the other side says it has written is waited for. */
#pragma once

#include "store/cache/cache.h"

/* NFS's longest default, acdirmax, and a margin. */
enum { FILE_LAG_SECONDS = 70 };

/* These return when all is there, or `seconds` have passed, and leave it to the caller's next step
 * to say what is missing. They fail on an interrupt. */
bool file_lag_await_file(const char *path, uint64_t seconds, struct error *error);
bool file_lag_await_paths(struct cache *cache, const struct strings *paths, uint64_t seconds,
                          struct error *error);
