#include "store/local/range_lock.h"

#include <errno.h>

#include "store/util/file.h"
#include "store/util/lock_wait.h"

static int request(int file, int command, struct lock_range range, short type)
{
    struct flock lock = {.l_type = type, .l_start = range.start, .l_len = range.length};
    return fcntl(file, command, &lock);
}

static bool fail(struct error *error)
{
    bool unknown = errno == EINVAL;
    error_system(error, "cannot take a lock in the store");
    if (unknown)
        return error_hint(error, "the store needs locks that belong to an open file, which Linux "
                                 "has had since 3.15 and an old gVisor lacks");
    return error_hint(error, "the store needs a file system with working locks: "
                             "mount NFS without 'nolock' and Lustre with 'flock'");
}

struct lock_range lock_range_of_path(struct lock_range region, const char *path)
{
    struct hash hash = hash_of(HASH_SHA256, slice_of(path));
    uint64_t number = 0;
    for (size_t i = 0; i < sizeof number; i++)
        number = number << 8 | hash.bytes[i];
    return (struct lock_range){region.start + (off_t)(number % (uint64_t)region.length), 1};
}

bool range_lock_try(int file, struct lock_range range, enum lock_mode mode, bool *held,
                    struct error *error)
{
    *held = request(file, F_OFD_SETLK, range, mode) == 0;
    return *held || errno == EAGAIN || errno == EACCES || fail(error);
}

static bool acquire(int file, struct lock_range range, enum lock_mode mode, struct lock_wait wait,
                    struct error *error)
{
    for (bool held; range_lock_try(file, range, mode, &held, error);) {
        if (held)
            return true;
        if (!lock_wait_pause(&wait, error))
            return false;
    }
    return false;
}

bool range_lock_wait(struct store *store, int file, struct lock_range range, enum lock_mode mode,
                     struct error *error)
{
    const char *subject = range.start == LOCK_USERS.start ? "another kiln to repair the store"
                          : range.start == LOCK_GATE.start
                              ? "another kiln to finish with the store's roots"
                              : "another kiln to finish writing to the store";
    return acquire(file, range, mode, (struct lock_wait){store->reporter, .subject = subject},
                   error);
}

void range_lock_release(int file, struct lock_range range)
{
    request(file, F_OFD_SETLK, range, F_UNLCK);
}

bool range_lock_is_taken(int file, struct lock_range range)
{
    struct flock lock = {.l_type = F_WRLCK, .l_start = range.start, .l_len = range.length};
    return fcntl(file, F_OFD_GETLK, &lock) != 0 || lock.l_type != F_UNLCK;
}

bool range_locks_open(struct store *store, int *file, struct error *error)
{
    return file_open(store->at_state, STATE_LOCKS, O_RDWR | O_CREAT, file, error) ||
           error_context(error, "in '%s'", store->state_directory);
}

void range_locks_close(int *file)
{
    if (*file >= 0)
        range_lock_release(*file, (struct lock_range){0});
    file_close(file);
}

bool range_lock_hold(struct store *store, struct lock_range range, enum lock_mode mode,
                     const char *awaits, int *file, struct error *error)
{
    return range_locks_open(store, file, error) &&
           acquire(*file, range, mode, (struct lock_wait){store->reporter, .subject = awaits},
                   error);
}
