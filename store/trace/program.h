/* What the kernel would read from the start of a file in order to run it. The file may be hostile,
 * and may change, so it is read and not mapped. */
#pragma once

#include <elf.h>
#include <limits.h>
#include <stddef.h>

enum { PROGRAM_SEGMENT_LIMIT = 64, PROGRAM_LINE_SIZE = 256 };

enum program_kind {
    PROGRAM_UNKNOWN, /* or malformed */
    PROGRAM_SCRIPT,
    PROGRAM_ELF, /* for x86-64 */
};

struct program {
    enum program_kind kind;
    char interpreter[PATH_MAX];       /* a script's, or the loader; empty for a static program */
    char argument[PROGRAM_LINE_SIZE]; /* the rest of a script's first line; may be empty */
    Elf64_Ehdr header;
    Elf64_Phdr segments[PROGRAM_SEGMENT_LIMIT]; /* as many as the header says */
};

void program_read(int file, struct program *program);
