/* Follows the symbolic links in a file name, one component at a time, as the kernel does. It is for
 * names that the kernel cannot resolve, because "/" or /nix/store is somewhere else on disk, or
 * must not, because the links are not trusted. The tree must not change during the walk.
 *
 *     AUTO_LINK_WALK walk = {.root = "/tmp/image"};
 *     if (link_walk(&walk, "/bin/sh", error))    ...walk.path is "/usr/bin/dash"
 */
#pragma once

#include <sys/stat.h>

#include "store/util/buffer.h"

enum { LINK_WALK_LIMIT = 40 }; /* links in one name, as in Linux */

/* What one name is. */
struct link_step {
    mode_t type;  /* S_IFDIR, S_IFLNK and so on; 0 if nothing is there */
    char *target; /* of a link; the walk frees it */
    bool stop;    /* the walk ends here, with success */
};

/* With no option set, the rules are those of open(2). */
struct link_walk {
    const char *root;  /* where "/" is on disk; NULL for the real one */
    const char *from;  /* where a relative name starts: absolute, and free of links; NULL for "/" */
    bool keep_last;    /* a link at the very end is the result, as with lstat(2) */
    bool beneath;      /* an absolute link, or ".." in the root, fails with EXDEV */
    bool past_files;   /* "file/.." and "file/" are no errors */
    bool past_missing; /* nor is "missing/..", after which `last.type` means nothing */

    /* Takes the place of `root` where the tree is not one folder. It fills in `last`, which starts
     * as zero, for `path`. It must return: the walk holds memory. */
    bool (*examine)(struct link_walk *walk, struct error *error);

    /* Where the walk is, and in the end where it stopped, after a failure too. */
    struct buffer path;    /* absolute and normalised; only its last component can be a link */
    struct link_step last; /* what is there */
    const char *rest;      /* what is left to walk: empty, or from a slash on */
    char *name;            /* holds `rest` */
};

/* Succeeds also if only the last component is missing, so that it can be created. After a failure,
 * `error->system_code` is what the kernel would say: ENOENT, ENOTDIR, ELOOP, EXDEV... A walk may be
 * used again. */
bool link_walk(struct link_walk *walk, const char *name, struct error *error);

/* For `examine`: fills in `last` from a file on disk. */
bool link_walk_examine_file(struct link_walk *walk, const char *file, struct error *error);

/* Where `path` is on disk, going by `root`. For the caller to free. */
char *link_walk_physical(const struct link_walk *walk);

void link_walk_free(struct link_walk *walk);
#define AUTO_LINK_WALK CLEANUP(link_walk_free) struct link_walk
