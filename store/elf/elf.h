/* A read-only view of a 64-bit little-endian ELF file in memory. The file may be hostile: every
 * offset is checked, and what lies out of bounds reads as absent or empty. Headers are copied out,
 * since a member of an archive need not be aligned. */
#pragma once

#include <elf.h>

#include "store/util/slice.h"

struct elf {
    struct slice file;
    Elf64_Ehdr header;
    /* Found once, or each entry would cost a search of both tables. */
    struct slice dynamic;
    struct slice dynamic_strings;
};

/* Returns false if the bytes are not such a file. */
bool elf_open(struct slice file, struct elf *elf);

/* These three return false past the last one. */
bool elf_section(const struct elf *elf, size_t index, Elf64_Shdr *section);
bool elf_segment(const struct elf *elf, size_t index, Elf64_Phdr *segment);
bool elf_dynamic_entry(const struct elf *elf, size_t index, Elf64_Dyn *entry);

struct slice elf_section_name(const struct elf *elf, const Elf64_Shdr *section);
struct slice elf_section_contents(const struct elf *elf, const Elf64_Shdr *section);

bool elf_find_segment(const struct elf *elf, Elf64_Word type, Elf64_Phdr *segment);
bool elf_find_dynamic_entry(const struct elf *elf, Elf64_Sxword tag, Elf64_Dyn *entry);

/* The file's bytes from a virtual address to the end of the segment that loads it. */
struct slice elf_at_address(const struct elf *elf, Elf64_Addr address);

/* The string at an offset in the dynamic string table, as DT_NEEDED and DT_RPATH give. */
struct slice elf_dynamic_string(const struct elf *elf, uint64_t offset);

/* The string of the first entry with that tag, such as DT_SONAME; empty if there is none. */
struct slice elf_dynamic_text(const struct elf *elf, Elf64_Sxword tag);

/* The folders that the loader heeds: DT_RUNPATH, else DT_RPATH. */
struct slice elf_rpath(const struct elf *elf);

/* The path of the program's loader; empty if it has none. */
struct slice elf_interpreter(const struct elf *elf);

/* Not so a library that names a loader only to print its version. */
bool elf_is_program(const struct elf *elf);
