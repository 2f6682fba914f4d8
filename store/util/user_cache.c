#include "store/util/user_cache.h"

#include <time.h>

#include "store/util/file.h"
#include "store/util/hash.h"
#include "store/util/path.h"

bool user_cache_path(const char *kind, const char *key, char **path, struct error *error)
{
    AUTO_FREE char *cache = NULL;
    if (!path_user_directory(USER_CACHE, &cache, error))
        return false;
    AUTO_FREE char *directory = path_join(cache, kind);
    if (!directory_create(AT_FDCWD, directory, 0700, error))
        return false;
    struct hash digest = hash_of(HASH_SHA256, slice_of(key));
    *path = path_join(directory, hash_text(&digest, HASH_BASE32).text);
    return true;
}

bool user_cache_is_fresh(const char *path, uint64_t lifetime)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return false;
    /* What was noted while the clock was ahead must not stay fresh until it catches up. */
    return (uint64_t)llabs(time(NULL) - status.st_mtime) < lifetime;
}
