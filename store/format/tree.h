/* File trees as the store holds them: regular files, directories and symbolic links, read-only,
 * with one time and no extended attributes. */
#pragma once

#include <stdint.h>
#include <sys/stat.h>

#include "store/util/error.h"

enum tree_type { TREE_FILE, TREE_DIRECTORY, TREE_LINK, TREE_SPECIAL };

enum {
    TREE_DEPTH_LIMIT = 256,   /* names in one path */
    TREE_NAME_LIMIT = 255,    /* bytes in one name */
    TREE_TARGET_LIMIT = 4095, /* bytes in a link's target */
    TREE_TIME = 1,            /* the modification time of everything in the store */
};

struct tree_entry {
    int at;            /* with `name`, where the entry is */
    const char *name;  /* for the root, the path that the walk was given */
    const char *path;  /* from the root, which is "" */
    const char *shown; /* for messages: the root's name and that path */
    enum tree_type type;
    struct stat status;
    int directory; /* while leaving a directory, its descriptor */
    bool skip;     /* `enter` sets this to see neither the entry's children nor its `leave` */
};

struct tree_visitor {
    bool (*enter)(struct tree_visitor *visitor, struct tree_entry *entry, struct error *error);
    /* For an entry of any type, after its children. May be NULL. */
    bool (*leave)(struct tree_visitor *visitor, struct tree_entry *entry, struct error *error);
    bool volatile_names; /* passes over an entry that has gone since its directory was listed */
};

/* Depth first, in byte order, without following links. */
bool tree_walk(int at, const char *path, struct tree_visitor *visitor, struct error *error);

/* Opens a file or directory for reading, unless a link has taken its place. */
bool tree_entry_open(const struct tree_entry *entry, int *descriptor, struct error *error);

/* Gives an open file that mode and the store's time. On failure, `errno` says why. */
bool tree_seal(int descriptor, mode_t mode);
bool tree_date(int descriptor); /* only the time */

struct tree_size {
    uint64_t entries; /* of every type, the root included */
    uint64_t bytes;   /* in regular files */
};

/* Gives everything in a tree its canonical mode (0444 or 0555) and time, and drops the extended
 * attributes that the file system lets go. Refuses special files and setuid or setgid files. What
 * is already canonical is not touched. Adds to `size` unless that is NULL. */
bool tree_canonicalise(int at, const char *path, struct tree_size *size, struct error *error);

/* The same for a tree that only a tree_writer has touched. Its files can have no attributes but
 * those that a directory passes on, so usually none needs opening. */
bool tree_canonicalise_unpacked(int at, const char *path, struct tree_size *size,
                                struct error *error);
