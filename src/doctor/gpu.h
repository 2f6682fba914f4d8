/* Examines the host's GPU drivers, and whether they suit the pinned toolkits. */
#pragma once

#include "src/doctor/diagnosis.h"
#include "store/gpu/driver.h"

void doctor_examine_nvidia(struct invocation *invocation, const struct driver *driver,
                           bool runs_kernel, json_t *diagnosis);
void doctor_examine_amd(json_t *diagnosis);
