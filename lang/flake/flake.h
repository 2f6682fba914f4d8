/* Flakes. One is opened, which fetches it and reads its flake.nix; then locked, which settles what
 * each of its inputs is; and then called. doc/flakes.md describes them for users. */
#pragma once

#include "lang/flake/lock.h"
#include "lang/flake/manifest.h"

struct flake {
    value original; /* the reference that was asked for */
    value resolved; /* the same, after the registry */
    struct flake_source source;
    symbol directory; /* in the store: where its flake.nix is */
    struct manifest manifest;
    struct lock_node *lock; /* NULL until it is locked */
};

/* `{0}` keeps what is locked, locks what is not, and writes nothing. */
struct lock_options {
    value overrides; /* a set from the text of an input path to a reference; may be NULL */
    value updates;   /* a list of the input paths to lock anew; may be NULL */
    bool update_all;
    bool locked_only; /* fetch no input that could change */
    enum {
        LOCK_IN_MEMORY,
        LOCK_IN_MEMORY_ALOUD, /* say what differs from the file */
        LOCK_UNCHANGED,       /* fail if anything does */
        LOCK_WRITE,           /* unless an input has uncommitted changes */
        LOCK_MUST_WRITE,
    } mode;
};

/* With `is_locked`, the reference comes from a lock. */
struct flake flake_open(value reference, bool is_locked);

/* Opens the flake in a directory of another's tree. */
struct flake flake_open_within(value reference, const char *base);

/* The root of the lock that lies beside its flake.nix; an empty one if there is none. */
struct lock_node *flake_read_lock(const struct flake *flake);

/* Fills in `lock`. After writing the file it opens the flake again, as that is among its files. */
void flake_lock(struct flake *flake, const struct lock_options *options);

/* The flake as `self` and `getFlake` show it. Inputs are fetched as they are used. */
value flake_call(const struct flake *flake);
