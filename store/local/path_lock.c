#include "store/local/path_lock.h"

#include "store/local/range_lock.h"
#include "store/util/file.h"
#include "store/util/lock_wait.h"
#include "store/util/text.h"

bool path_lock_try(struct store *store, const struct strings *paths, struct path_lock *lock,
                   struct error *error)
{
    AUTO_RANGE_LOCKS file = -1;
    if (!store_prepare(store, error) || !range_locks_open(store, &file, error))
        return false;
    bool held = true;
    for (size_t i = 0; held && i < paths->count; i++)
        if (!range_lock_try(file, lock_range_of_path(LOCK_PRODUCTION, paths->items[i]),
                            LOCK_EXCLUSIVE, &held, error))
            return false;
    *lock = held ? (struct path_lock){true, file_take(&file)} : (struct path_lock){0};
    return true;
}

bool path_lock_wait(struct store *store, const struct strings *paths, struct path_lock *lock,
                    struct error *error)
{
    AUTO_FREE char *subject =
        text_format("another process to produce '%s'", paths->count ? paths->items[0] : "");
    struct lock_wait wait = {store->reporter, .subject = subject};
    while (path_lock_try(store, paths, lock, error)) {
        if (lock->held)
            return true;
        if (!lock_wait_pause(&wait, error))
            return false;
    }
    return false;
}

void path_lock_release(struct path_lock *lock)
{
    if (lock->held)
        range_locks_close(&lock->descriptor);
    *lock = (struct path_lock){0};
}
