/* What a builder sees: the one description that both kinds of sandbox carry out. */
#pragma once

#include "store/sandbox/sandbox.h"

enum { LAYOUT_USER = 1000, LAYOUT_GROUP = 100 };
#define LAYOUT_HOST_NAME "localhost"
#define LAYOUT_DOMAIN_NAME "(none)"

/* In a sandbox's directory: what the builder sees as /tmp. */
#define SANDBOX_TEMPORARY "tmp"

enum sandbox_layout_kind {
    LAYOUT_TEXT,      /* a file that holds `source` */
    LAYOUT_LINK,      /* to `source` */
    LAYOUT_WORK,      /* the directory `source` in the sandbox's own, writable */
    LAYOUT_INPUT,     /* `source` in the store, which never changes */
    LAYOUT_HOST,      /* `source` on the host */
    LAYOUT_PROCESSES, /* a /proc with the build's processes alone */
    LAYOUT_TERMINALS, /* a /dev/pts with the build's terminals alone */
    LAYOUT_MEMORY,    /* an empty writable directory, for shared memory */
    LAYOUT_EMPTY,     /* covers a directory */
};

struct sandbox_layout_entry {
    enum sandbox_layout_kind kind;
    char *path;
    char *source;
    mode_t type;   /* of an input or a host's file; neither is a link */
    bool writable; /* a host's file; a device can be written to without this */
    bool chosen;   /* by the derivation, which is not trusted. These come last. */
};

/* All else is read-only directories that lead to the entries. Work directories come first, and no
 * entry comes before one that holds it. */
struct sandbox_layout {
    struct sandbox_layout_entry *items;
    size_t count;
    size_t capacity;
};

bool sandbox_layout_describe(const struct sandbox *sandbox, struct sandbox_layout *layout,
                             struct error *error);

void sandbox_layout_free(struct sandbox_layout *layout);
#define AUTO_SANDBOX_LAYOUT CLEANUP(sandbox_layout_free) struct sandbox_layout
