/* All that a build which asks for a GPU gets of the host. Either kind of sandbox shows it. */
#pragma once

#include "store/gpu/driver.h"
#include "store/util/reporter.h"
#include "store/util/vector.h"

/* Holds nvidia-smi, and is last on the builder's PATH. */
#define GPU_PROGRAM_FOLDER "/nix/var/kiln/driver/bin"

/* A file, folder or device of the host, which exists, and where the build sees it. */
struct exposed_file {
    char *source; /* may be a link, which is followed */
    char *path;
    bool writable; /* a device can be written to without this */
};

/* `{0}` is empty. */
struct gpu_exposure {
    struct driver driver;
    VECTOR(struct exposed_file) files;
    struct strings variables; /* "NAME=VALUE" */
};

/* `driver_path` and `state_directory` are as for driver_find and driver_prepare. A build that is
 * not `confined` sees the host's files anyway, and needs only the driver and the variables. */
struct gpu_exposure gpu_exposure_plan(const struct strings *driver_path,
                                      const char *state_directory, bool confined,
                                      struct reporter *reporter);

/* Adds the variables to a builder's, in place of any of the same names, and extends its PATH. */
void gpu_exposure_set_variables(const struct gpu_exposure *exposure, struct strings *environment);

void gpu_exposure_free(struct gpu_exposure *exposure);
#define AUTO_GPU_EXPOSURE CLEANUP(gpu_exposure_free) struct gpu_exposure
