/* The `default` package that `kiln init` writes beside a CMake, Meson, Cargo or autotools project.
 * pkgs/templates/package works it out from the build files, and describes the JSON. */
#pragma once

#include "src/project/project.h"

/* Leaves `*package` NULL if the folder has no such project. One whose files cannot be read is a
 * warning, since the environment is of use without a package. */
void default_package_guess(const struct project *project, json_t **package);

/* Adds the package to the text of a template, and its tools to that template's environment. */
void default_package_write(const json_t *package, struct buffer *template);

/* If the lock has the project's own folder as a package, and there is no `default` yet, makes its
 * wheel that, and returns true. */
bool default_package_write_python(const json_t *lock, struct buffer *template);
