/* Where the store is, and how it behaves. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct store_settings {
    char *root;            /* NULL stands for $XDG_DATA_HOME/kiln */
    char *journal;         /* "wal", "rollback", or NULL or "auto" to go by the file system */
    bool skip_sync;        /* gives up safety against power cuts, not against kills */
    uint64_t lock_timeout; /* seconds, for lock_wait_set_limit */
};
