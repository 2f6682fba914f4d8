/* The GPUs' device files: making sure that they exist, and telling which belong to this job. */
#pragma once

#include "store/util/strings.h"

/* On first use after boot, NVIDIA's libraries run the setuid nvidia-modprobe to load the kernel's
 * modules and create the devices. It has no privilege in a user namespace or under a tracer, so
 * this runs it beforehand, if a device is missing. Whatever fails, the driver reports later. */
void gpu_devices_create(void);

/* Appends the devices that this job may use. A scheduler names its GPUs in CUDA_VISIBLE_DEVICES and
 * the like, and often fences nothing. With `narrow`, the other GPUs are left out wherever it is
 * certain which they are. `variables` gets "NAME=VALUE" for each such variable, as it must read
 * where only `paths` exist. */
void gpu_devices_of_job(bool narrow, struct strings *paths, struct strings *variables);
