/* What a source archive records of a package's needs, from when the archive was made. */
#pragma once

#include "store/util/json.h"

/* Adds `requires-dist`, `provides-extra` and `requires-python` to an item of uv's
 * `dependency-metadata`. `headers` is PKG-INFO. Older releases of setuptools list the requirements
 * only in requires.txt, whose text is `listed`. */
void core_metadata_parse(struct slice headers, struct slice listed, json_t *item);
