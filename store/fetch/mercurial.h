/* Mercurial repositories as sources, through the host's `hg`, with the user's own credentials. A
 * remote repository is mirrored in the user's cache. */
#pragma once

#include "store/util/reporter.h"
#include "store/util/strings.h"

struct mercurial_request {
    const char *url;      /* or an absolute path */
    const char *ref;      /* a branch, tag or bookmark; NULL for "default" */
    const char *revision; /* a full changeset ID; NULL for the latest of `ref` */
    bool offline;
    struct reporter *reporter;
};

/* `{0}` is empty. */
struct mercurial_changeset {
    char *repository; /* on this machine */
    char *revision;   /* NULL for a working directory whose tracked files have changed */
    char *branch;
    int64_t number; /* its position in the repository, from 0 */
};

/* Pulls if need be. With no ref or revision, a changed working directory stands for itself. */
bool mercurial_find(const struct mercurial_request *request, struct mercurial_changeset *changeset,
                    struct error *error);

void mercurial_changeset_free(struct mercurial_changeset *changeset);

/* Writes the changeset's files to the new directory `destination`, which is absolute. */
bool mercurial_export(const struct mercurial_changeset *changeset, const char *destination,
                      struct error *error);

/* The relative paths of a working directory's tracked files, and of the directories above them. */
bool mercurial_list_tracked(const char *repository, struct strings *paths, struct error *error);
