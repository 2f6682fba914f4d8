/* Whether the host's driver will serve a program. The loader's own complaint never reaches the
 * user: CUDA's runtime turns it into "driver version is insufficient". */
#pragma once

#include "store/gpu/driver.h"

/* The glibc of the package set's own toolchain. */
#define DRIVER_PINNED_GLIBC "2.28"

/* Fails if the driver needs a newer glibc than the one that `program` runs on. If that is NULL, or
 * not from the store, the pinned one counts. Call it where the store is at /nix/store. */
bool driver_check_glibc(const struct driver *driver, const char *program, struct error *error);

/* Fails if `program` visibly holds or links GPU code, and the host has no driver for it. */
bool driver_check_presence(const struct driver *driver, const char *program, struct error *error);
