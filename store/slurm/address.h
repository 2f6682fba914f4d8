/* What "slurm://PARTITION?cache=URL&..." says. doc/cluster.md lists the parameters. */
#pragma once

#include "store/util/error.h"
#include "store/util/strings.h"

/* It owns everything that it points to. */
struct slurm_address {
    char *cache;            /* a URL, which may hold credentials */
    char *spool;            /* a folder that the nodes share with this machine; absolute */
    char *node_store;       /* a folder on each node */
    char *program;          /* kiln, as the nodes find it */
    uint64_t max_submitted; /* jobs in Slurm's queue at once */
    uint64_t poll_seconds;
    uint64_t lag_seconds;   /* how long a shared file system may hide what another machine wrote */
    struct strings options; /* for sbatch: the partition, and whatever is passed through */
};

/* Call slurm_address_free whether or not this succeeds. */
bool slurm_address_parse(const char *url, struct slurm_address *address, struct error *error);

void slurm_address_free(struct slurm_address *address);
