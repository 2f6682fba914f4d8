/* Running `uv pip compile` for one section. */
#pragma once

#include "src/project/solver/pypi/wheel_tags.h"
#include "src/project/solver/solver_run.h"

struct uv {
    struct solver_run *run;
    char *folder;       /* the project's, as uv sees it: without links */
    const char *python; /* the version to solve for */
    struct wheel_target target;
    char *interpreter; /* the project's own, once the solver's has failed to run a source package */
    json_t *indexes;   /* see indexes.h */
    json_t *supplied;  /* see supplied.h */
    json_t *builds;    /* the packages for each list of build requirements that has been solved */
    json_t *needing_torch;  /* see needs_torch.h: by uv's name for each, what is known of it */
    bool builds_with_torch; /* whether uv may install torch to run a package */
    unsigned job_count;
};

bool uv_prepare(struct solver_run *run, struct uv *uv, struct error *error);
void uv_free(struct uv *uv);

struct uv_job {
    const struct strings *requests;
    const json_t *preferences; /* an array of items as in a pylock.toml */
    bool is_for_build;         /* build constraints apply, and the project's others do not */
};

/* Gives each package's item of a pylock.toml by its name, with absolute paths, and with two more
 * fields: `needs`, an array of names, and for one from an index, that `index`. */
bool uv_solve(struct uv *uv, struct uv_job job, json_t **solution, struct error *error);

/* Why the requests cannot be met; empty if they can. Threads may ask at once, by different numbers.
 */
bool uv_explain(const struct uv *uv, struct uv_job job, size_t number, struct buffer *explanation,
                struct error *error);
