#include "store/elf/elf.h"

static struct slice range(struct slice whole, uint64_t offset, uint64_t length)
{
    if (offset > whole.length || length > whole.length - offset)
        return SLICE("");
    return (struct slice){whole.data + offset, length};
}

static bool read_element(struct slice table, size_t index, void *element, size_t size)
{
    if (index >= table.length / size)
        return false;
    memcpy(element, table.data + index * size, size);
    return true;
}

static struct slice string_at(struct slice table, uint64_t offset)
{
    struct slice rest = range(table, offset, table.length - offset);
    return (struct slice){rest.data, strnlen(rest.data, rest.length)};
}

static struct slice segment_contents(const struct elf *elf, Elf64_Word type)
{
    Elf64_Phdr segment;
    if (!elf_find_segment(elf, type, &segment))
        return SLICE("");
    return range(elf->file, segment.p_offset, segment.p_filesz);
}

bool elf_open(struct slice file, struct elf *elf)
{
    elf->file = file;
    const unsigned char *identity = elf->header.e_ident;
    if (!read_element(file, 0, &elf->header, sizeof elf->header) ||
        memcmp(identity, ELFMAG, SELFMAG) != 0 || identity[EI_CLASS] != ELFCLASS64 ||
        identity[EI_DATA] != ELFDATA2LSB)
        return false;
    elf->dynamic = segment_contents(elf, PT_DYNAMIC);
    Elf64_Dyn table;
    elf->dynamic_strings = elf_find_dynamic_entry(elf, DT_STRTAB, &table)
                               ? elf_at_address(elf, table.d_un.d_ptr)
                               : SLICE("");
    return true;
}

bool elf_section(const struct elf *elf, size_t index, Elf64_Shdr *section)
{
    struct slice table =
        range(elf->file, elf->header.e_shoff, elf->header.e_shnum * sizeof *section);
    return read_element(table, index, section, sizeof *section);
}

bool elf_segment(const struct elf *elf, size_t index, Elf64_Phdr *segment)
{
    struct slice table =
        range(elf->file, elf->header.e_phoff, elf->header.e_phnum * sizeof *segment);
    return read_element(table, index, segment, sizeof *segment);
}

bool elf_dynamic_entry(const struct elf *elf, size_t index, Elf64_Dyn *entry)
{
    return read_element(elf->dynamic, index, entry, sizeof *entry) && entry->d_tag != DT_NULL;
}

struct slice elf_section_name(const struct elf *elf, const Elf64_Shdr *section)
{
    Elf64_Shdr names;
    if (!elf_section(elf, elf->header.e_shstrndx, &names))
        return SLICE("");
    return string_at(elf_section_contents(elf, &names), section->sh_name);
}

struct slice elf_section_contents(const struct elf *elf, const Elf64_Shdr *section)
{
    return range(elf->file, section->sh_offset,
                 section->sh_type == SHT_NOBITS ? 0 : section->sh_size);
}

bool elf_find_segment(const struct elf *elf, Elf64_Word type, Elf64_Phdr *segment)
{
    for (size_t i = 0; elf_segment(elf, i, segment); i++)
        if (segment->p_type == type)
            return true;
    return false;
}

bool elf_find_dynamic_entry(const struct elf *elf, Elf64_Sxword tag, Elf64_Dyn *entry)
{
    for (size_t i = 0; elf_dynamic_entry(elf, i, entry); i++)
        if (entry->d_tag == tag)
            return true;
    return false;
}

struct slice elf_at_address(const struct elf *elf, Elf64_Addr address)
{
    Elf64_Phdr segment;
    for (size_t i = 0; elf_segment(elf, i, &segment); i++) {
        uint64_t offset = address - segment.p_vaddr;
        if (segment.p_type == PT_LOAD && address >= segment.p_vaddr && offset < segment.p_filesz)
            return range(range(elf->file, segment.p_offset, segment.p_filesz), offset,
                         segment.p_filesz - offset);
    }
    return SLICE("");
}

struct slice elf_dynamic_string(const struct elf *elf, uint64_t offset)
{
    return string_at(elf->dynamic_strings, offset);
}

struct slice elf_interpreter(const struct elf *elf)
{
    return string_at(segment_contents(elf, PT_INTERP), 0);
}

struct slice elf_dynamic_text(const struct elf *elf, Elf64_Sxword tag)
{
    Elf64_Dyn entry;
    return elf_find_dynamic_entry(elf, tag, &entry) ? elf_dynamic_string(elf, entry.d_un.d_val)
                                                    : SLICE("");
}

struct slice elf_rpath(const struct elf *elf)
{
    struct slice runpath = elf_dynamic_text(elf, DT_RUNPATH);
    return runpath.length ? runpath : elf_dynamic_text(elf, DT_RPATH);
}

bool elf_is_program(const struct elf *elf)
{
    Elf64_Dyn flags;
    return elf_interpreter(elf).length &&
           (elf->header.e_type == ET_EXEC || !elf_dynamic_text(elf, DT_SONAME).length ||
            (elf_find_dynamic_entry(elf, DT_FLAGS_1, &flags) && flags.d_un.d_val & DF_1_PIE));
}
