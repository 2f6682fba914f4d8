/* Makes a package's programs and libraries run on the libraries of its dependencies, and on no
 * library of the host. */
#pragma once

#include "store/elf/elf.h"
#include "store/unpack/prefix.h"
#include "store/util/map.h"

struct linkage {
    const struct prefixes *prefixes;
    struct strings standard_folders; /* searched in every prefix: "lib" and the like */
    const char *driver_folder;       /* last on a program's RPATH, or NULL */
    struct map listings;             /* from a folder's name to what each prefix has there */
};

/* `elf` views the regular file `name` of the first prefix, which has no other hard link. */
bool linkage_relocate(struct linkage *linkage, const char *name, const struct elf *elf,
                      struct error *error);

void linkage_free(struct linkage *linkage);
