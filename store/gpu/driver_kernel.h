/* Runs a small kernel through NVIDIA's driver alone, with no toolkit. */
#pragma once

#include "store/util/error.h"

/* `library` is the driver as dlopen gave it, after cuInit, and `device` is from cuDeviceGet. Fails
 * with the call that failed, or the first element that the GPU got wrong. */
bool driver_kernel_run(void *library, int device, struct error *error);
