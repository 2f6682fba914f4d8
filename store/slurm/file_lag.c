#include "store/slurm/file_lag.h"

#include <poll.h>
#include <unistd.h>

#include "store/util/clock.h"
#include "store/util/file.h"
#include "store/util/interrupt.h"
#include "store/util/path.h"

enum { PAUSE_MILLISECONDS = 500, SILENT_MILLISECONDS = 2000 };

struct wait {
    const char *folder;
    struct reporter *reporter; /* until it has been told */
    int64_t start;
    uint64_t seconds;
    bool retried;
};

/* Returns whether to look again. */
static bool pause_for(struct wait *wait)
{
    int64_t waited = clock_milliseconds() - wait->start;
    if (waited >= (int64_t)wait->seconds * 1000 || interrupt_signal())
        return false;
    if (waited > SILENT_MILLISECONDS)
        report(TAKE(wait->reporter), REPORT_NOTICE, "waiting for new files to show in '%s'",
               wait->folder);
    if (wait->retried)
        poll(&(struct pollfd){interrupt_descriptor(), POLLIN, 0}, 1, PAUSE_MILLISECONDS);
    wait->retried = true;
    /* To open a folder, NFS asks the server, and forgets what it knew if the folder has changed. */
    AUTO_CLOSE int folder = open(wait->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return true;
}

bool file_lag_await_file(const char *path, uint64_t seconds, struct error *error)
{
    AUTO_FREE char *folder = path_parent(path);
    struct wait wait = {.folder = folder, .start = clock_milliseconds(), .seconds = seconds};
    while (access(path, F_OK) != 0 && pause_for(&wait))
        continue;
    return interrupt_check(error);
}

static bool await_path(struct cache *cache, const char *path, struct wait *wait,
                       struct error *error)
{
    for (;;) {
        AUTO_CACHE_FILES files = {0};
        cache_files_add_narinfo(&files, path);
        if (!cache_read_files(cache, &files, error))
            return false;
        if (files.items[0].found || !pause_for(wait))
            return true;
    }
}

bool file_lag_await_paths(struct cache *cache, const struct strings *paths, uint64_t seconds,
                          struct error *error)
{
    if (cache_is_remote(cache))
        return true;
    struct wait wait = {cache->address.location, cache->reporter, clock_milliseconds(),
                        .seconds = seconds};
    VECTOR_EACH (path, paths)
        if (!await_path(cache, *path, &wait, error))
            return false;
    return interrupt_check(error);
}
