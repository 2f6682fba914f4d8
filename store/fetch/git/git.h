/* Git repositories as sources, through the host's `git`, with the user's own credentials. A remote
 * repository is mirrored in the user's cache. */
#pragma once

#include "store/fetch/settings.h"
#include "store/util/reporter.h"
#include "store/util/strings.h"

struct git_request {
    const char *url;      /* or an absolute path */
    const char *ref;      /* NULL for the repository's HEAD */
    const char *revision; /* a full commit hash; NULL for the latest of `ref` */
    bool all_refs;        /* look for `revision` on every branch and tag */
    bool shallow;         /* fetch no history, and count none */
    bool submodules;
    bool export_ignore; /* leave out what .gitattributes marks export-ignore */
    bool name_branch;   /* without a `ref`, find out which branch HEAD is */
    const struct fetch_settings *settings;
    uint64_t lifetime; /* seconds for which a fetched ref is taken to be current */
    struct reporter *reporter;
};

/* `{0}` is empty. */
struct git_commit {
    char *repository; /* on this machine */
    char *revision;   /* NULL in a repository with no commit yet */
    char *branch;     /* "refs/heads/main"; NULL unless asked for, and if HEAD is detached */
    int64_t time;
    int64_t count; /* of the commits that lead to it, itself included; 0 if shallow */
    bool is_dirty; /* the request is for a working tree whose tracked files differ from it */
};

bool git_revision_is_valid(const char *text);

/* Fetches if need be. A local working tree stands for itself if no ref or revision is asked for. */
bool git_find_commit(const struct git_request *request, struct git_commit *commit,
                     struct error *error);

void git_commit_free(struct git_commit *commit);
#define AUTO_GIT_COMMIT CLEANUP(git_commit_free) struct git_commit

/* Writes the commit's files as they are stored, with no filter or conversion, to the new directory
 * `destination`. `scratch` is a private directory. Both are absolute. */
bool git_export(const struct git_request *request, const struct git_commit *commit,
                const char *scratch, const char *destination, struct error *error);

/* The relative paths of a working tree's tracked files, and of the directories above them. */
bool git_list_tracked(const struct git_request *request, const struct git_commit *commit,
                      struct strings *paths, struct error *error);

/* The absolute paths, which need not exist, of the files that say what a working tree's HEAD is and
 * which of its files are tracked. */
bool git_list_state_files(const char *repository, struct strings *paths, struct error *error);

/* Has Git track a file of a working tree, without staging its contents. */
bool git_track(const char *repository, const char *file, struct error *error);
