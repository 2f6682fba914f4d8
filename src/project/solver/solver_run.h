/* What the three solvers' drivers share. */
#pragma once

#include "src/project/solver/solver.h"
#include "store/fetch/fetcher.h"
#include "store/util/buffer.h"

struct session {
    const struct problem *problem;
    struct fetcher *fetcher;
    struct strings addresses; /* of the mirror; they may hold passwords, so never pass them as
                                 arguments, which other users can read */
    char *cache;              /* this solver's folder of indexes, ours alone while we run */
    char *scratch;            /* an empty private folder, removed at the end */
    struct strings variables; /* NAME=VALUE, for the solver */
    char *home;               /* the prefix that the pinned solver is in; else NULL */
    struct strings launcher;  /* the start of a command that puts the pinned solver on PATH */
    const char *certificates; /* the authorities to trust, if the user has said; else NULL */
};

/* The result of running a program that may well fail. */
struct answer {
    int status;
    struct buffer output;
    struct buffer complaint;
};

void answer_free(struct answer *answer);
#define AUTO_ANSWER CLEANUP(answer_free) struct answer

/* `arguments` ends in NULL, and `more`, which may be NULL, follows it. */
bool session_run(const struct session *session, const char *const *arguments,
                 const struct strings *more, struct answer *answer, struct error *error);

/* Writes a file in the scratch folder. `path`, for the caller to free, may be NULL. */
bool session_write(const struct session *session, const char *name, struct slice contents,
                   char **path, struct error *error);

/* Fail with the solver's own explanation, shortened and without passwords. The first is for
 * requests that cannot be met, the second for an index that cannot be read. */
bool session_conflict(const struct session *session, struct slice explanation, struct error *error);
bool session_unreachable(const struct session *session, struct slice explanation,
                         struct error *error);

/* Adds an entry, and takes `depends`, in which any order and repeats are allowed. `license` may be
 * NULL. `path` is what follows "mirror://NAME/". */
struct locked_package {
    const char *name, *version, *path, *sha256, *license;
    struct strings depends;
};
bool session_add(const struct session *session, json_t *packages, struct locked_package package,
                 struct error *error);

bool solve_conda(struct session *session, json_t *packages, struct error *error);
bool solve_pypi(struct session *session, json_t *packages, struct error *error);
bool solve_debian(struct session *session, json_t *packages, struct error *error);
