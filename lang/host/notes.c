/* What fetching a remote tree gave, as small files in the user's cache. One that cannot be read or
 * written only costs a download. */
#include "lang/host/private.h"

#include <inttypes.h>

#include "store/util/file.h"
#include "store/util/user_cache.h"

enum { NOTE_LIMIT = 1 << 20 };

static const char *note_file(const char *key)
{
    AUTO_ERROR ignored = {0};
    char *file = NULL;
    return user_cache_path("trees", key, &file, &ignored) ? host_adopt(file) : NULL;
}

/* An evaluation that used the note holds for as long as the note would when online. */
static void observe_expiry(const char *file)
{
    uint64_t lifetime = host.options.settings->tarball_ttl;
    struct stat status;
    if (lifetime > INT32_MAX)
        return;
    if (user_cache_is_fresh(file, lifetime) && stat(file, &status) == 0)
        host_observe(OBSERVED_DEADLINE,
                     string_format("%" PRId64, status.st_mtime + (int64_t)lifetime)->bytes);
    else
        host_observe(OBSERVED_UNREPEATABLE, file);
}

const struct string *host_recall(const char *key, bool expires)
{
    const char *file = note_file(key);
    bool is_fresh = file && user_cache_is_fresh(file, expires ? download_lifetime() : UINT64_MAX);
    if (expires && is_fresh) {
        host_observe(OBSERVED_CONTENTS, file);
        observe_expiry(file);
    } else if (expires) {
        host_observe(OBSERVED_UNREPEATABLE, key);
    }
    buffer_truncate(&host.scratch, 0);
    if (is_fresh && file_read(AT_FDCWD, file, NOTE_LIMIT, &host.scratch, &host.error))
        return as_string(value_text(buffer_text(&host.scratch)));
    error_clear(&host.error);
    return NULL;
}

void host_remember(const char *key, const struct string *note)
{
    const char *file = note_file(key);
    if (file && !file_replace(AT_FDCWD, file, (struct slice){note->bytes, note->length}, 0600,
                              false, &host.error))
        error_clear(&host.error);
}
