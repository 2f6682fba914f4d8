/* The file system that traced programs see: a table from their paths to places on the host. Paths
 * here are absolute and normal, and sources are free of links. */
#pragma once

#include <sys/types.h>

#include "store/util/map.h"
#include "store/util/strings.h"

struct system_call;
struct lookup;

/* What the tracer may remember about the files of a mount. */
enum mount_change {
    MOUNT_CHANGES, /* nothing */
    MOUNT_GROWS,   /* those that are there */
    MOUNT_FIXED,   /* those that are not, too */
};

struct mount {
    char *path;
    char *source;
    mode_t type; /* of the source: S_IFDIR, S_IFREG... */
    bool read_only;
    bool has_devices; /* which can be written to, even if it is read-only */
    enum mount_change change;
    struct strings others; /* directories whose entries show where the source has none */

    /* Hooks, or NULL. `hides` is asked about each path below the mount. `opening` may choose
     * another file for one that is about to be opened. On a read-only mount, a file that
     * `discards` accepts can be written to all the same, to no effect. */
    bool (*discards)(const char *path);
    bool (*hides)(const struct mount *mount, const char *path);
    void (*opening)(struct system_call *call, struct lookup *lookup);
    void *context;

    bool has_mounts; /* below it */
};

/* `{0}` is empty. The first mount must be that of "/". */
struct mounts {
    struct map by_path;
    struct map by_source;
    struct map files; /* what is remembered: from paths to their `struct link_step` */
};

/* It copies the two, and replaces any mount at that path. The address holds. */
struct mount *mounts_add(struct mounts *mounts, const char *path, const char *source, mode_t type);

/* The mount that holds a path. `likely` may be NULL; a good guess saves the search. */
const struct mount *mounts_find(struct mounts *mounts, const char *path,
                                const struct mount *likely);

/* These write PATH_MAX bytes at most. The first returns false if that is too few. The second
 * returns the mount whose source holds the file, or NULL if the traced programs cannot see it. */
bool mount_locate(const struct mount *mount, const char *path, char *file);
const struct mount *mounts_name(const struct mounts *mounts, const char *file, char *path);

/* Fills in the type of what is at `path`, which is 0 if nothing is, and a copy of a link's target.
 * Returns 0 or a negative errno. */
struct link_step;
int mounts_examine(struct mounts *mounts, const struct mount *mount, const char *path,
                   struct link_step *step);

void mounts_free(struct mounts *mounts);
