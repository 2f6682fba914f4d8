/* What a source package says that it needs in order to be built. */
#pragma once

#include "src/project/solver/pypi/uv.h"

/* Adds the requirements of a lock's entry that has an `url`, a `git` or a `path`, by looking at the
 * source, of which nothing is run. The entry gains the back end in `build`; a Git entry its
 * `narHash`, and a folder its `version`. */
bool build_system_read(struct uv *uv, const char *name, json_t *entry, struct strings *requirements,
                       struct error *error);
