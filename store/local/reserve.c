/* Garbage collection needs a few blocks and inodes in order to free any, so the store keeps some in
 * files of its own. Any of them may be missing, or short. */
#include <sys/statvfs.h>
#include <unistd.h>

#include "store/local/gc/collect.h"
#include "store/local/range_lock.h"
#include "store/util/file.h"
#include "store/util/text.h"

enum { RESERVE_SIZE = 2 << 20, RESERVE_STEP = 64 << 10, RESERVE_INODES = 12 };

/* The first holds the blocks. */
static char *reserve_file(const struct store *store, unsigned number)
{
    return number ? text_format("%s/" STATE_RESERVE "-%u", store->state_directory, number)
                  : text_format("%s/" STATE_RESERVE, store->state_directory);
}

/* A quota shows in no statistics, so this tries, with files that have no name. */
static bool can_do_without(const struct store *store)
{
    int files[RESERVE_INODES];
    unsigned count = 0;
    while (count < RESERVE_INODES &&
           (files[count] = open(store->state_directory, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600)) >= 0)
        count++;
    bool fits = count == RESERVE_INODES && fallocate(files[0], 0, 0, RESERVE_SIZE) == 0;
    while (count > 0)
        close(files[--count]);
    return fits;
}

/* Only if need be, since a collector that is killed cannot restore it. */
void store_spend_reserve(struct store *store)
{
    if (can_do_without(store))
        return;
    store->reserve_spent = true;
    for (unsigned number = 0; number < RESERVE_INODES; number++) {
        AUTO_FREE char *file = reserve_file(store, number);
        unlink(file);
    }
}

static bool is_whole(const struct store *store)
{
    AUTO_FREE char *last = reserve_file(store, RESERVE_INODES - 1);
    struct stat status;
    return fstatat(store->at_state, STATE_RESERVE, &status, 0) == 0 &&
           status.st_size >= RESERVE_SIZE && file_exists(AT_FDCWD, last);
}

static bool has_room(const struct store *store)
{
    struct statvfs status;
    return fstatvfs(store->at_state, &status) == 0 &&
           status.f_bavail * (uint64_t)status.f_frsize >= UINT64_C(2) * RESERVE_SIZE;
}

void store_keep_reserve(struct store *store)
{
    /* What was spent is taken back even from a full disk, before another program has it. */
    if (store->at_state < 0 || is_whole(store) || !(store->reserve_spent || has_room(store)) ||
        range_lock_is_taken(store->locks, LOCK_COLLECTOR))
        return;
    for (unsigned number = 0; number < RESERVE_INODES; number++) {
        AUTO_FREE char *name = reserve_file(store, number);
        AUTO_CLOSE int file = open(name, O_RDWR | O_CREAT | O_CLOEXEC, 0644);
        if (file < 0)
            return;
        if (number > 0 || posix_fallocate(file, 0, RESERVE_SIZE) == 0)
            continue;
        for (off_t size = 0; size < RESERVE_SIZE && posix_fallocate(file, size, RESERVE_STEP) == 0;)
            size += RESERVE_STEP;
    }
    if (store->durable)
        fsync(store->at_state);
}
