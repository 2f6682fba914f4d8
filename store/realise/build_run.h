/* One run of one job, from taking its lock to outputs that are checked and ready to commit. */
#pragma once

#include "store/local/commit.h"
#include "store/local/path_lock.h"
#include "store/realise/plan.h"

enum build_run_state {
    BUILD_RUN_FAILED,
    BUILD_RUN_CANCELLED,
    BUILD_RUN_CONTENDED, /* another process is building it: try again later */
    BUILD_RUN_BUILT,     /* and not yet committed */
    BUILD_RUN_SUCCEEDED,
};

/* What a builder made of one output. */
struct build_output {
    const char *name; /* "out" */
    char *tree;       /* physical */
    struct path_info info;
};

struct build_run {
    const struct build_context *context;
    struct build_job *job;
    int cancel; /* a descriptor that becomes readable to stop the builder */
    enum build_run_state state;
    struct error error;

    struct path_lock lock;
    struct staging staging; /* where the builder works */
    struct staging arrival; /* if that is in a build-dir: where its outputs are copied to */
    struct strings closure; /* the set of paths that the builder may see */
    bool builtin;
    bool unconfined;           /* so the builder writes its outputs in their final place */
    enum sandbox_kind sandbox; /* that it ran in */
    bool unenforced;           /* by the kernel, so that a hostile builder could have left it */
    VECTOR(struct build_output) outputs;
    struct activity *activity;
};

/* Any thread may call this. */
struct build_run *build_run_start(const struct build_context *context, struct build_job *job,
                                  int cancel);

/* Commits together those that are built, after which each has succeeded or failed. */
void build_runs_commit(const struct build_context *context, struct build_run **runs, size_t count);

/* Removes whatever was not committed, and releases the lock. */
void build_run_free(struct build_run *run);
