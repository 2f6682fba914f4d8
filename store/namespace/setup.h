/* The steps that furnish new namespaces. They are written down first and carried out later, since
 * the child of a threaded process may make system calls but may not allocate. */
#pragma once

#include <sys/types.h>

#include "store/util/error.h"
#include "store/util/slice.h"
#include "store/util/vector.h"

enum setup_action {
    SETUP_MAP,       /* writes `data` to a file of /proc/self */
    SETUP_FILE,      /* creates a file that holds `data` */
    SETUP_DIRECTORY, /* which may exist already */
    SETUP_LINK,      /* to `source` */
    SETUP_MOUNT,
    SETUP_READ_ONLY, /* of the one mount at `path` */
    SETUP_DEVICE,    /* the same, as far as a device there can still be written to */
    SETUP_ENTER,     /* changes the working directory */
    SETUP_PIVOT,     /* makes the working directory the root, and lets go of the old one */
    SETUP_COVER,     /* makes it the root, over the old one: quicker, but not for confinement */
};

struct setup_step {
    enum setup_action action;
    char *path;
    char *source;
    char *data;          /* a file's contents, or a mount's options */
    const char *type;    /* of a new file system */
    unsigned long flags; /* MS_* */
    bool optional;       /* failure is ignored */
};

/* `{0}` is empty. */
struct setup {
    struct setup_step *items;
    size_t count;
    size_t capacity;
};

/* Each of these copies its arguments. A step's address holds until the next one is added. */
struct setup_step *setup_add(struct setup *setup, enum setup_action action, const char *path);
void setup_file(struct setup *setup, const char *path, const char *contents);
void setup_link(struct setup *setup, const char *path, const char *target);
struct setup_step *setup_mount(struct setup *setup, const char *type, const char *path,
                               unsigned long flags, const char *options);

/* Creates each directory above a relative path. */
void setup_parents(struct setup *setup, const char *path);

/* Mounts `source`, and whatever is mounted below it, on an existing `path`. */
struct setup_step *setup_bind(struct setup *setup, const char *source, const char *path);

/* Creates `path`, and mounts `source` on it, whose type `mode` gives. It may not be a link. */
void setup_show(struct setup *setup, const char *source, mode_t mode, const char *path,
                bool read_only);

/* In a new user namespace, makes this process's user and group appear as these. */
void setup_identity(struct setup *setup, uid_t user, gid_t group);

/* Returns the index of the step that failed, with `errno` set, or else `count`. Allocates nothing.
 */
size_t setup_apply(const struct setup *setup);

/* Describes a failure of setup_apply, and always returns false. */
bool setup_explain(const struct setup_step *step, int code, struct error *error);

void setup_free(struct setup *setup);
#define AUTO_SETUP CLEANUP(setup_free) struct setup
