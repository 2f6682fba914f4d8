/* Makes an unpacked package work from its own store path, although it was built to share a prefix
 * with its dependencies. */
#pragma once

#include "store/unpack/conda/placeholders.h"
#include "store/unpack/linkage.h"

/* Patches the links, placeholders, scripts and ELF files in the first prefix of `linkage`. */
bool relocate_package(struct linkage *linkage, const struct placeholders *placeholders,
                      struct error *error);
