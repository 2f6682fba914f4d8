/* What the three solvers' drivers share. */
#pragma once

#include "src/project/solver/solver.h"
#include "store/fetch/fetcher.h"
#include "store/fetch/http.h"
#include "store/util/buffer.h"

struct solver_run {
    const struct solve_request *solve;
    struct fetcher *fetcher;  /* borrowed */
    struct http_client *http; /* borrowed; for the mirror */
    struct strings requests;  /* checked */
    struct strings requested; /* the set of their names */
    struct strings addresses; /* of the mirror; they may hold passwords, so never pass them as
                                 arguments, which other users can read */
    char *cache;              /* this solver's folder of indexes, which other runs share */
    char *scratch;            /* an empty private folder, removed at the end */
    struct strings variables; /* NAME=VALUE, for the solver */
    char *home;               /* the prefix that the pinned solver is in; else NULL */
    struct strings launcher;  /* the start of a command that puts the pinned solver on PATH */
    const char *certificates; /* the authorities to trust; NULL if the machine has none */
};

/* The result of running a program that may well fail. */
struct solver_output {
    int status;
    struct buffer output;
    struct buffer stderr_text;
};

void solver_output_free(struct solver_output *answer);
#define AUTO_SOLVER_OUTPUT CLEANUP(solver_output_free) struct solver_output

/* `arguments` ends in NULL, and `more`, which may be NULL, follows it. Threads may run several. */
bool solver_run_program(const struct solver_run *run, const char *const *arguments,
                        const struct strings *more, struct solver_output *answer,
                        struct error *error);

/* Writes a file in the scratch folder. `path`, for the caller to free, may be NULL. */
bool solver_run_write(const struct solver_run *run, const char *name, struct slice contents,
                      char **path, struct error *error);

/* Fail with the solver's own explanation, shortened and without passwords. The first is for
 * requests that cannot be met, the second for an index that cannot be read. */
bool solver_run_conflict(const struct solver_run *run, struct slice explanation,
                         struct error *error);
bool solver_run_unreachable(const struct solver_run *run, struct slice explanation,
                            struct error *error);

/* Says that a request got a version far behind `newest`. `explanation` is the solver's, of why that
 * does not fit; if it is empty, it would. */
void solver_run_report_behind(const struct solver_run *run, const char *name, const char *version,
                              const char *newest, struct slice explanation);

/* Adds an entry, and takes `depends`, in which any order and repeats are allowed. */
struct locked_package {
    const char *name, *version, *url;
    const char *sha256, *license; /* may be NULL */
    struct strings depends;
};
bool solver_run_add(const struct solver_run *run, json_t *packages, struct locked_package package,
                    struct error *error);

/* The addresses of one of the project's own indexes or channels, `{name, url}`, whose mirror is
 * "KIND-NAME"; and the lock's address of a file in it. */
bool solver_run_locate_source(const struct solver_run *run, const json_t *source,
                              struct strings *addresses, struct error *error);
char *solver_run_source_url(const struct solver_run *run, const json_t *source, const char *path);

/* The minor version of the oldest glibc that the packages must run on. */
unsigned solver_run_glibc(const struct solver_run *run);

bool solve_conda(struct solver_run *run, json_t *packages, struct error *error);
bool solve_pypi(struct solver_run *run, json_t *packages, struct error *error);
bool solve_debian(struct solver_run *run, json_t *packages, struct error *error);

bool list_conda(struct solver_run *run, const struct strings *names, json_t *versions,
                struct error *error);
bool list_pypi(struct solver_run *run, const struct strings *names, json_t *versions,
               struct error *error);
bool list_debian(struct solver_run *run, const struct strings *names, json_t *versions,
                 struct error *error);
