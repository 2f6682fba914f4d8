/* Running git in one repository, whatever the environment says about another. */
#pragma once

#include "store/fetch/settings.h"
#include "store/util/stream.h"

struct git_command {
    const char *repository;
    const char *const *arguments; /* after "git"; ends in NULL */
    const char *index;            /* a file to use in place of the repository's index, or NULL */
    struct slice input;
    struct sink *sink;                    /* takes the output in place of the buffer, or NULL */
    const struct fetch_settings *network; /* for a command that reaches a server, or NULL */
};

#define GIT_ARGUMENTS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Replaces the contents of `output`, which may be NULL, with what git prints. */
bool git_run(struct git_command command, struct buffer *output, struct error *error);
