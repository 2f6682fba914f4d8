/* uv runs a source package's back end if nothing else tells its needs. Some fail on the solver's
 * own Python, or without a library that the project takes from conda. */
#pragma once

#include "src/project/solver/solver_run.h"

/* Links the section's conda packages and the usual build tools into a real folder, and has the
 * solver start with its variables from now on. Gives the path of its Python. */
bool build_environment_enter(struct solver_run *run, char **python, struct error *error);
