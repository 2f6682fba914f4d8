/* Lets a dynamically linked x86-64 program run from any folder, private to this one.
 *
 * The kernel finds a program's loader by an absolute path only. So the program is made to look
 * static, and starts in a few instructions that do the kernel's part: they map the loader from a
 * path relative to the program, and enter it. Unlike a wrapper script, this leaves the program its
 * own argv[0] and /proc/self/exe, and needs no shell. */
#pragma once

#include "store/elf/elf.h"
#include "store/util/error.h"

/* `program` views the file that is open as `descriptor`, as elf_edit_paths left it, with the
 * relative path as its interpreter. `loader` is the file that will be there. */
bool loader_stub_install(int descriptor, const struct elf *program, const struct elf *loader,
                         struct error *error);
