/* Repositories on GitHub, GitLab and SourceHut, as archives of one commit. That needs no Git, and
 * no history is downloaded. */
#pragma once

#include "store/fetch/fetcher.h"

enum forge_kind { FORGE_GITHUB, FORGE_GITLAB, FORGE_SOURCEHUT };

struct forge_project {
    enum forge_kind kind;
    const char *host; /* NULL for the public service */
    const char *owner;
    const char *name;
};

/* The commit that a branch or a tag is at; `ref` is NULL for the default branch. */
bool forge_find_commit(struct fetcher *fetcher, const struct forge_project *project,
                       const char *ref, char **revision, struct error *error);

/* Downloads a commit's gzipped tar archive. */
bool forge_download(struct fetcher *fetcher, const struct forge_project *project,
                    const char *revision, struct sink *sink, struct error *error);
