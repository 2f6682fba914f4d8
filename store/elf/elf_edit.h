/* Gives a linked x86-64 ELF file another loader and library search path. Nothing in the file moves:
 * what has to grow is appended as one new segment, so the cost does not depend on the file's size.
 */
#pragma once

#include "store/elf/elf.h"
#include "store/util/error.h"

/* `elf` views the file that is open for writing as `descriptor`, and is stale afterwards. `rpath`
 * replaces any DT_RPATH or DT_RUNPATH and becomes a DT_RPATH. `interpreter` is NULL for a library.
 */
bool elf_edit_paths(int descriptor, const struct elf *elf, const char *interpreter,
                    const char *rpath, struct error *error);
