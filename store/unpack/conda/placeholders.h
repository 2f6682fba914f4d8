/* conda packages are built in a long, made-up prefix that the installer replaces. conda has one
 * prefix for everything; here each mention becomes the package that has the file it names. */
#pragma once

#include "store/unpack/moves.h"
#include "store/unpack/prefix.h"
#include "store/util/map.h"

/* From a file's name in the package to its entry in info/paths.json. `{0}` is empty. */
struct placeholders {
    struct map files;
};

bool placeholders_read(struct placeholders *placeholders, struct slice paths_json,
                       const struct moves *moves, struct error *error);
void placeholders_free(struct placeholders *placeholders);

/* Does nothing unless the regular file `name` of the first prefix was listed. */
bool placeholders_replace(const struct placeholders *placeholders, const struct prefixes *prefixes,
                          const char *name, struct error *error);
