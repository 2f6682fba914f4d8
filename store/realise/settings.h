/* What the user can say about builds. None of it enters a hash. */
#pragma once

#include "store/util/strings.h"
#include "store/view/choice.h"

struct build_settings {
    unsigned max_jobs;              /* builders at once; 0 builds nothing that needs a sandbox */
    unsigned cores;                 /* NIX_BUILD_CORES; 0 stands for all */
    unsigned max_substitution_jobs; /* downloads at once, apart from `max_jobs` */
    bool keep_going;                /* after a failure, finish what does not depend on it */
    bool keep_failed;               /* keep a failed build's directory */
    bool sandbox;
    enum sandbox_choice sandbox_choice; /* for builds, and for the view of the store */
    bool vary_sandbox;                  /* in rebuilds */
    bool vary_clock;                    /* in rebuilds */
    uint64_t timeout;                   /* seconds for one builder; 0 is no limit */
    uint64_t max_silent_time;           /* seconds without output; 0 is no limit */
    uint64_t max_build_log_size;        /* bytes of one builder's output; 0 is no limit */
    unsigned log_lines;                 /* of a failed build, to show */
    struct strings system_features;     /* beyond those that kiln detects */
    struct strings driver_path;         /* folders to take the GPU driver from; empty finds it */
    char *build_dir;                    /* where builders work; NULL or empty lets kiln choose */
    char *builders;                     /* "slurm://...", or NULL or empty to build here */
};
