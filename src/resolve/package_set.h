/* The package set that came with this program. */
#pragma once

#include "store/util/error.h"

/* PREFIX/share/kiln/pkgs for PREFIX/bin/kiln, or a checkout's pkgs for its build/kiln. */
bool package_set_installed(char **directory, struct error *error);
