/* Where a project's environments are, and linking them there. */
#pragma once

#include "src/resolve/evaluation.h"
#include "store/link/environment.h"

/* The attribute of a project that holds its environments, other than `shell`. */
#define ENVIRONMENTS_ATTRIBUTE "environments"

/* It owns everything. */
struct installation {
    char *file;   /* the project's; NULL if the expression is in none */
    char *name;   /* "default" for the attribute `shell` */
    char *link;   /* PROJECT/.kiln/envs/NAME; NULL without a file */
    char *prefix; /* the same, unless a setting puts environments elsewhere */
    json_t *state;
    size_t written; /* files, by this command */
    size_t removed;
};

/* `attribute` is as the user typed it, or NULL. */
bool installation_locate(struct invocation *invocation, const struct evaluation_flags *flags,
                         const char *attribute, struct installation *installation,
                         struct error *error);

/* Whether the folder holds this description, in which case `state` is set. It opens no database. */
bool installation_is_current(struct store *store, struct installation *installation,
                             const char *description);

/* Links a description, which must be a root, and reports the findings that are new. With `verify`,
 * an environment that is up to date has each of its files looked at, and all findings are shown. */
bool installation_link(struct invocation *invocation, struct installation *installation,
                       const char *description, bool verify, struct error *error);

void installation_free(struct installation *installation);
#define AUTO_INSTALLATION CLEANUP(installation_free) struct installation
