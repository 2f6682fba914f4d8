/* Asks the host's driver about itself and its GPUs, for reports. */
#pragma once

#include "store/gpu/driver.h"

struct driver_report {
    char *release;          /* "550.54.15", or NULL if it does not show */
    int cuda_version;       /* the newest CUDA that it supports, as 12040 for 12.4; or 0 */
    struct strings gpus;    /* "NVIDIA H100 (sm_90)", or "gfx90a" */
    struct strings targets; /* of NVIDIA's GPUs, each once: "sm_90" */
    struct strings faults;  /* for each GPU that was given a kernel: what went wrong, or "" */
};

/* Loads NVIDIA's driver in a child process, where it may crash or hang. This process must have a
 * single thread. What was learned before a failure stays in the report. */
bool driver_probe_nvidia(const struct driver *driver, struct driver_report *report,
                         struct error *error);

/* The same, and each GPU runs a kernel. */
bool driver_prove_nvidia(const struct driver *driver, struct driver_report *report,
                         struct error *error);

bool driver_probe_amd(struct driver_report *report, struct error *error);

void driver_report_free(struct driver_report *report);
#define AUTO_DRIVER_REPORT CLEANUP(driver_report_free) struct driver_report
