/* What every format works with, private to this folder. */
#pragma once

#include "src/export/export.h"
#include "src/export/inventory.h"
#include "store/local/commit.h"

struct export_job {
    const struct export_request *request;
    const struct export_format *format;
    struct store *store;
    struct inventory inventory;
    const struct component *main; /* the first output */
    const struct component *own;  /* `main`, or the package that it stands in for as a prefix */
    const json_t *settings;       /* may be NULL */
    const char *cuda;             /* the release of CUDA that the package uses, or NULL */
    struct staging staging;
    struct strings *written;
};

bool export_bundle(struct export_job *job, struct error *error);
bool export_conda(struct export_job *job, struct error *error);
bool export_kernels(struct export_job *job, struct error *error);
bool export_oci(struct export_job *job, struct error *error);
bool export_sbom(struct export_job *job, struct error *error);
bool export_wheel(struct export_job *job, struct error *error);

/* Their parts of export_foresee. The job has only its request, store and settings. */
bool export_foresee_conda(const struct export_job *job, struct error *error);
bool export_foresee_oci(const struct export_job *job, struct error *error);
bool export_foresee_wheel(const struct export_job *job, struct error *error);

/* Makes all outputs of a derivation valid. */
bool export_build(const struct export_job *job, const char *derivation, struct error *error);

/* Where a logical path is on this machine, once the links before its last part are followed. For
 * the caller to free. */
char *export_locate(const struct export_job *job, const char *folder, const char *name);

/* "NAME-VERSION", or the name if there is no version, and the suffix. For the caller to free. */
char *export_title(const struct export_job *job, const char *suffix);

/* Whether the component is an output of the package that is being exported. */
bool export_owns(const struct export_job *job, const struct component *component);

/* The value of `export.FORMAT.NAME` in the expression, or NULL. Its type has been checked. */
json_t *export_setting(const struct export_job *job, const char *format, const char *name);

/* Finds the programs in bin/ of the outputs: their names, to the first component that has each. */
bool export_list_programs(const struct export_job *job, struct map *programs, struct error *error);
