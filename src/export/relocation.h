/* Freeing files from /nix/store, for the formats that are unpacked elsewhere; private to this
 * folder. Names are relative to the export's root. */
#pragma once

#include "src/export/contents.h"

struct relocation {
    const struct export_job *job;
    /* The name of the component's root; NULL if the host provides it. For the caller to free. */
    char *(*place)(const struct component *component);
    /* What a program's loader becomes. With NULL, programs start the closure's own: loader_stub.h.
     */
    const char *host_loader;
    const char *driver_folders; /* what takes the place of DRIVER_FOLDER on an RPATH, or NULL */
};

/* How the entry called `name` reaches a logical path; NULL if that is not in the export. For the
 * caller to free. */
char *relocation_route(const struct relocation *relocation, const char *name, struct slice path);

/* What a relocated entry points at. */
struct relocated {
    char *target;
    struct slice contents;
};

/* Makes a link's target relative, and likewise the loader and RPATH of an ELF file. `file` is the
 * entry's logical path. One thread at a time may call this for a job. */
bool relocation_apply(const struct relocation *relocation, const char *file,
                      struct packed_entry *entry, struct relocated *relocated, struct error *error);

void relocated_free(struct relocated *relocated);
#define AUTO_RELOCATED CLEANUP(relocated_free) struct relocated

/* The first store path that a file could still use when it runs, or NULL. */
const struct component *relocation_leftover(const struct export_job *job, struct slice contents);

/* Whether the package allows a store path to stay in the file. */
bool relocation_is_permitted(const struct export_job *job, const char *file);

/* Fails with the file and the reason, unless it does. */
bool relocation_permit(const struct export_job *job, const char *file,
                       const struct component *leftover, struct error *error);
