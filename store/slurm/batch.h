/* The derivations of one round as Slurm jobs, and what is known of each. */
#pragma once

#include "store/cache/settings.h"
#include "store/realise/plan.h"
#include "store/slurm/address.h"

/* What lasts for all rounds of one build. */
struct cluster {
    struct build_context context; /* whose substituter also asks the cluster's cache */
    struct slurm_address address;
    struct cache_settings caches; /* the user's, with the cluster's cache and its keys added */
    struct cache *cache;
    struct map outcomes;  /* from each derivation that was tried to the name of its node, or NULL */
    struct map published; /* the set of derivations whose outputs a node has put in the cache */
    struct map results;   /* the set of "NODE FINGERPRINT" for the outputs that nodes reported */
    struct map relayed;   /* the set of the nodes' messages that were shown */
    bool answered;        /* whether Slurm was found to be there */
    size_t failures;
    int exit_status;
};

enum assignment_state {
    ASSIGNMENT_WAITING, /* to be submitted */
    ASSIGNMENT_SUBMITTED,
    ASSIGNMENT_DONE,
    ASSIGNMENT_FAILED, /* or dropped, because one that it needs failed */
};

/* One Slurm job: a derivation, followed by any small ones that need nothing else from the round. */
struct assignment {
    VECTOR(const struct build_job *) jobs;
    VECTOR(struct assignment *) needs;
    char *name;  /* the same in every run, so that a later one finds the job */
    char *avoid; /* a node that must not run it, or NULL */
    enum assignment_state state;
    unsigned losses;

    /* The rest describes the latest submission. */
    uint64_t id;
    char *node;
    size_t finished;     /* of `jobs` */
    off_t offset;        /* of what was read of its output */
    struct buffer noise; /* the first lines that were no events */
    int64_t ended;       /* when Slurm first said so and its output did not, or 0 */
    struct activity *activity;
    struct build_log *log;
};

struct slurm_batch {
    struct cluster *cluster;
    VECTOR(struct assignment *) assignments; /* each after those that it needs */
    bool again;                              /* these are rebuilds */
};

/* Jobs must come after those that they need. `assigned` maps the outputs of earlier ones to their
 * assignments, and is kept up. A `small` job may join one of those. */
void batch_add(struct slurm_batch *batch, const struct build_job *job, bool small,
               struct map *assigned);

/* For a batch of rebuilds, which need nothing of each other. `avoid` may be NULL. */
void batch_add_rebuild(struct slurm_batch *batch, const struct build_job *job, const char *avoid);

/* The path of one of an assignment's files in the spool, for the caller to free. */
char *batch_order_path(const struct slurm_batch *batch, const struct assignment *assignment);
char *batch_output_path(const struct slurm_batch *batch, const struct assignment *assignment);

/* Ends the activity and the log, if a build was in progress. */
void assignment_end_build(struct assignment *assignment, bool succeeded);

/* Removes the latest submission's files, and forgets it. */
void batch_forget(const struct slurm_batch *batch, struct assignment *assignment);

void batch_free(struct slurm_batch *batch);
#define AUTO_BATCH CLEANUP(batch_free) struct slurm_batch
