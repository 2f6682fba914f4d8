/* What a conda package says of itself, private to this folder. */
#pragma once

#include "src/export/conda_bounds.h"

/* What an output's files call for, beyond its references. */
struct conda_findings {
    struct strings needs; /* specifications */
    struct linkage linkage;
};

/* The contents of info/index.json for one output. Fails if it needs something that conda cannot
 * install. */
bool conda_record_make(const struct export_job *job, const struct component *output,
                       const struct conda_findings *findings, json_int_t build_number,
                       json_t **record, struct error *error);

/* The lowest with which solvers prefer this build to any other of its version in the index. */
json_int_t conda_build_number(const struct export_job *job, const json_t *index);

/* Either may be NULL. */
bool conda_check_title(const char *name, const char *version, struct error *error);

/* Appends what stands for the requirements in a Python package's METADATA, or fails with those that
 * the settings leave out. */
bool conda_python_needs(const struct export_job *job, const char *file, struct slice metadata,
                        struct strings *needs, struct error *error);

/* Whether conda takes the component from the host, and not from the environment. */
bool conda_host_provides(const struct component *component);
