/* What a conda package says of itself, private to this folder. */
#pragma once

#include "src/export/job.h"

/* The contents of info/index.json for one output. `needs` are the specifications that its files
 * call for, beyond its references. Fails if it needs something that conda cannot install. */
bool conda_record_make(const struct export_job *job, const struct component *output,
                       const struct strings *needs, json_t **record, struct error *error);

/* Appends what stands for the requirements in a Python package's METADATA, or fails with those that
 * the settings leave out. */
bool conda_python_needs(const struct export_job *job, const char *file, struct slice metadata,
                        struct strings *needs, struct error *error);

/* Whether conda takes the component from the host, and not from the environment. */
bool conda_host_provides(const struct component *component);
