/* One run of one job, from taking its lock to outputs that are checked and ready to commit. */
#pragma once

#include "store/local/commit.h"
#include "store/local/path_lock.h"
#include "store/realise/plan.h"

enum attempt_state {
    ATTEMPT_FAILED,
    ATTEMPT_CANCELLED,
    ATTEMPT_CONTENDED, /* another process is building it: try again later */
    ATTEMPT_BUILT,     /* and not yet committed */
    ATTEMPT_SUCCEEDED,
};

/* What a builder made of one output. */
struct product {
    const char *name; /* "out" */
    char *tree;       /* physical */
    struct path_info info;
};

struct attempt {
    const struct workshop *workshop;
    struct job *job;
    int cancel; /* a descriptor that becomes readable to stop the builder */
    enum attempt_state state;
    struct error error;

    struct path_lock lock;
    struct staging staging;
    struct strings closure; /* the set of paths that the builder may see */
    bool builtin;
    bool unconfined; /* so the builder writes its outputs in their final place */
    VECTOR(struct product) products;
    struct activity *activity;
};

/* Any thread may call this. */
struct attempt *attempt_run(const struct workshop *workshop, struct job *job, int cancel);

/* Commits together those that are built, after which each has succeeded or failed. */
void attempts_commit(const struct workshop *workshop, struct attempt **attempts, size_t count);

/* Removes whatever was not committed, and releases the lock. */
void attempt_free(struct attempt *attempt);
