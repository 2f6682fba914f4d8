/* Environments as real folders: the way into this layer.
 *
 * A description is a store path with the file ENVIRONMENT_FILE, and its closure has all that the
 * environment needs. Linking it leaves a state, {"version", "description", "prefix", "shell",
 * "shared", "findings"}, which is all that entering the environment needs. */
#pragma once

#include "store/link/writer.h"
#include "store/util/reporter.h"

#define ENVIRONMENT_FILE "environment.json"
#define ENVIRONMENT_RECORDS "kiln-meta" /* in the folder, as conda has conda-meta */

enum { ENVIRONMENT_FORMAT_VERSION = 1 };

/* It borrows everything. */
struct linker {
    struct store *store;
    struct reporter *reporter;
    enum link_mode mode;
    bool durable;
    bool verify;    /* looks at every file of a folder that is up to date, and restores it */
    size_t written; /* these two add up what was done */
    size_t removed;
};

/* Whether a valid path is a description. */
bool environment_is_description(struct store *store, const char *path);

bool environment_read(struct store *store, const char *path, json_t **description,
                      struct error *error);

/* The state of the folder, or NULL unless it is whole and was linked in this place. A NULL `prefix`
 * stands for the description's place in the shared folder, here and below. */
json_t *environment_state(struct store *store, const char *description, const char *prefix);

/* Whether the state is that of this description, and the shared folder has what it needs. */
bool environment_is_current(struct store *store, const json_t *state, const char *description);

/* Links the description, which must be a root, unless that has been done. */
bool environment_link(struct linker *linker, const char *description, const char *prefix,
                      json_t **state, struct error *error);
