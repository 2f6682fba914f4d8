/* Whether the host can run programs that were built for other distributions. */
#pragma once

#include <stdbool.h>

/* Whether its loader is in the usual place, and its glibc has at least this version: "2.28". NixOS
 * and Alpine offer none. kiln's own C library says nothing, since a bundle brings its own. */
bool host_glibc_offers(const char *version);
