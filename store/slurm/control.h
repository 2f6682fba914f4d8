/* Slurm, through its own commands: sbatch, squeue, sacct and scancel. */
#pragma once

#include "store/util/error.h"
#include "store/util/strings.h"

enum slurm_state {
    SLURM_ACTIVE, /* pending, running, or anything else that is not the end */
    SLURM_COMPLETED,
    SLURM_FAILED,
    SLURM_CANCELLED,
    SLURM_TIMED_OUT,
    SLURM_OUT_OF_MEMORY,
    SLURM_LOST, /* with its node, or to a job of higher priority */
};

struct slurm_job {
    uint64_t id;
    enum slurm_state state;
    char *name;
    char *reason; /* why it waits, in Slurm's word */
};

/* A vector that owns its items. */
struct slurm_jobs {
    struct slurm_job *items;
    size_t count;
    size_t capacity;
};

/* One request for all of this user's jobs, with those that ended in the last few minutes. If the
 * controller may answer later, `error->system_code` is EAGAIN. */
bool slurm_list(struct slurm_jobs *jobs, struct error *error);

/* Adds what the accounts say of these job ids, which squeue no longer lists; the jobs have no name
 * or reason. Many clusters keep no accounts, so it is no error if it learns nothing. */
void slurm_look_up(const struct strings *ids, struct slurm_jobs *jobs);

/* How those two read the answers of squeue and sacct. They skip lines that are of no job. */
void slurm_jobs_parse_queue(struct slice text, struct slurm_jobs *jobs);
void slurm_jobs_parse_accounts(struct slice text, struct slurm_jobs *jobs);

void slurm_jobs_free(struct slurm_jobs *jobs);
#define AUTO_SLURM_JOBS CLEANUP(slurm_jobs_free) struct slurm_jobs

/* If the same job may be accepted later, `error->system_code` is EAGAIN. Slurm may then have taken
 * it all the same, so list the jobs before trying again. */
bool slurm_submit(const struct strings *options, const char *script, uint64_t *id,
                  struct error *error);

/* `selection` holds job ids, or one "--name=NAME". It works after an interrupt too. */
bool slurm_cancel(const struct strings *selection, struct error *error);
