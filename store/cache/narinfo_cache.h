/* What servers have said about paths, kept between runs in the user's cache folder. It only saves
 * requests: what it returns is checked like a fresh answer, it never fails, and a damaged file is
 * dropped in silence. Caches that are not remote pass it by. */
#pragma once

#include "store/cache/cache.h"
#include "store/cache/settings.h"

/* Start with `{.settings = ...}`; the file is opened on first use. */
struct narinfo_cache {
    const struct cache_settings *settings;
    bool opened;
    bool damaged;
    char *file;
    struct sqlite3 *database; /* NULL if it cannot be had */
};

/* Fills in the files that have an answer within its lifetime, and sets their flags in `known`. */
void narinfo_cache_recall(struct narinfo_cache *narinfo_cache, const struct cache *cache,
                          struct cache_files *files, bool *known);

void narinfo_cache_note(struct narinfo_cache *narinfo_cache, const struct cache *cache,
                        const struct cache_files *files);

void narinfo_cache_close(struct narinfo_cache *narinfo_cache);
