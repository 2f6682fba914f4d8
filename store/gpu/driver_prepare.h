/* What must happen on the host before programs from the store can use its driver. */
#pragma once

#include "store/gpu/driver.h"
#include "store/util/reporter.h"

/* Creates missing devices, and replaces libraries that would not load with patched copies, which
 * are kept below the store's `state_directory`. Call it before any namespace is entered. */
void driver_prepare(struct driver *driver, const char *state_directory, struct reporter *reporter);

/* The path of a copy of the ELF file `source`, under the same name, with this loader (NULL for a
 * library) and RPATH. It is made once, and removed after a month without use. */
bool driver_patched_copy(const char *state_directory, const char *source, const char *interpreter,
                         const char *rpath, char **copy, struct error *error);
