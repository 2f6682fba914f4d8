/* The host's GPU driver, which is never in a closure but is exposed to programs as they start.
 *
 * NVIDIA's is a kernel module with libraries that must match it. They are exposed through
 * DRIVER_FOLDER, which is last on the RPATH of every program in the package set. AMD's is in the
 * kernel alone, so only its devices are exposed. It is looked for at each start, so an upgrade
 * shows at once. */
#pragma once

#include "store/util/error.h"
#include "store/util/strings.h"

#define DRIVER_FOLDER "/nix/var/kiln/driver/lib"
#define DRIVER_CUDA_LIBRARY "libcuda.so.1"
#define DRIVER_AMD_DEVICE "/dev/kfd"
#define DRIVER_AMD_NODES "/sys/class/kfd/kfd/topology/nodes"

/* `{0}` is no driver. */
struct driver {
    char *cuda;               /* the host's path of DRIVER_CUDA_LIBRARY, or NULL */
    char *management;         /* that of NVML, or NULL */
    struct strings libraries; /* the host's paths of those and their siblings; the names differ */
};

/* Looks where the host's loader would, or else only in `folders` if there are any. If NVML is not
 * beside libcuda, it comes from another of `folders`, or else from the host's usual places. */
struct driver driver_find(const struct strings *folders);

/* Whether a file of this name is one of the driver's libraries. */
bool driver_owns_library(const char *name);

/* Where systems keep the driver, as a search path. For the caller to free. */
char *driver_usual_folders(void);

/* The host's path of the library with this name, or NULL if it is not exposed. */
const char *driver_library(const struct driver *driver, const char *name);

bool driver_has_amd(void);

/* Whether DRIVER_FOLDER holds links to exactly these libraries. */
bool driver_is_in_place(const struct driver *driver);

/* Makes it so on the disk, for a store that is at /nix/store without a namespace. */
bool driver_put_in_place(const struct driver *driver, struct error *error);

void driver_free(struct driver *driver);
#define AUTO_DRIVER CLEANUP(driver_free) struct driver
