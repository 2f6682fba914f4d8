#include "store/elf/elf_edit.h"

#include <sys/param.h>
#include <unistd.h>

#include "store/util/buffer.h"
#include "store/util/vector.h"

enum { PAGE = 4096 };

/* No real program is larger; the bound keeps sums of hostile addresses from wrapping. */
#define ADDRESS_LIMIT ((uint64_t)1 << 40)

/* Where something lies in the new segment. It did not move there if `size` is 0. */
struct part {
    size_t start;
    size_t size;
};

struct edit {
    const struct elf *elf;
    VECTOR(Elf64_Phdr) segments; /* the new table, without the new segment until the end */
    VECTOR(Elf64_Dyn) dynamic;   /* the new entries, with their terminator */
    struct buffer tail;          /* the contents of the new segment */
    Elf64_Off offset;            /* of the new segment */
    Elf64_Addr address;
    struct part table_part, dynamic_part, interpreter_part, strings_part;
};

static void edit_free(struct edit *edit)
{
    free(edit->segments.items);
    free(edit->dynamic.items);
    buffer_free(&edit->tail);
}

static uint64_t page_after(uint64_t value)
{
    return (value + PAGE - 1) / PAGE * PAGE;
}

/* Copies the segment table. The new segment needs a slot: a program gives up a note, which the
 * loader ignores, because old kernels cannot find a table that has moved unless the file is padded
 * to the size of the program in memory. Returns whether a slot was freed. */
static bool copy_segments(struct edit *edit, bool is_program)
{
    bool freed = false;
    Elf64_Phdr segment;
    for (size_t i = 0; elf_segment(edit->elf, i, &segment); i++) {
        if (is_program && !freed && segment.p_type == PT_NOTE)
            freed = true;
        else
            VECTOR_PUSH(&edit->segments, segment);
    }
    return freed;
}

static bool place_segment(struct edit *edit, bool pad_to_memory_size)
{
    uint64_t end = 0;
    VECTOR_EACH (segment, &edit->segments) {
        if (segment->p_type != PT_LOAD)
            continue;
        uint64_t size = MAX(segment->p_memsz, segment->p_filesz);
        if (segment->p_vaddr > ADDRESS_LIMIT || size > ADDRESS_LIMIT)
            return false;
        end = MAX(end, segment->p_vaddr + size);
    }
    edit->address = page_after(end);
    edit->offset = page_after(edit->elf->file.length);
    Elf64_Phdr first;
    if (!elf_find_segment(edit->elf, PT_LOAD, &first) || first.p_offset > first.p_vaddr)
        return false;
    if (pad_to_memory_size) {
        uint64_t base = first.p_vaddr - first.p_offset;
        if (edit->offset < edit->address - base)
            edit->offset = edit->address - base;
        edit->address = base + edit->offset;
    }
    return true;
}

/* These are rewritten in place, so one that lay over another would undo its edit. */
static bool tables_overlap(const struct elf *elf, const Elf64_Phdr *dynamic)
{
    const struct part tables[] = {
        {0, sizeof elf->header},
        {elf->header.e_phoff, elf->header.e_phnum * sizeof(Elf64_Phdr)},
        {elf->header.e_shoff, elf->header.e_shnum * sizeof(Elf64_Shdr)},
        {dynamic->p_offset, dynamic->p_filesz},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(tables); i++)
        for (size_t j = 0; j < ARRAY_LENGTH(tables); j++)
            if (i != j && tables[i].size && tables[i].start >= tables[j].start &&
                tables[i].start - tables[j].start < tables[j].size)
                return true;
    return false;
}

static void copy_dynamic(struct edit *edit, uint64_t rpath_offset)
{
    Elf64_Dyn entry;
    for (size_t i = 0; elf_dynamic_entry(edit->elf, i, &entry); i++)
        if (entry.d_tag != DT_RPATH && entry.d_tag != DT_RUNPATH)
            VECTOR_PUSH(&edit->dynamic, entry);
    VECTOR_PUSH(&edit->dynamic, (Elf64_Dyn){DT_RPATH, {rpath_offset}});
    VECTOR_PUSH(&edit->dynamic, (Elf64_Dyn){DT_NULL, {0}});
}

static struct part reserve_part(struct edit *edit, size_t size)
{
    struct part part = {edit->tail.length, size};
    memset(buffer_reserve(&edit->tail, size), 0, size);
    buffer_advance(&edit->tail, size);
    return part;
}

static void fill_part(struct edit *edit, struct part part, const void *data)
{
    memcpy(edit->tail.data + part.start, data, part.size);
}

static void move_segment(struct edit *edit, Elf64_Word type, struct part part)
{
    VECTOR_EACH (segment, &edit->segments) {
        if (segment->p_type == type && part.size) {
            segment->p_offset = edit->offset + part.start;
            segment->p_vaddr = segment->p_paddr = edit->address + part.start;
            segment->p_filesz = segment->p_memsz = part.size;
        }
    }
}

/* Points the tables at the parts of the new segment, and adds that segment. */
static void finish_tables(struct edit *edit)
{
    VECTOR_EACH (entry, &edit->dynamic) {
        if (entry->d_tag == DT_STRTAB)
            entry->d_un.d_ptr = edit->address + edit->strings_part.start;
        else if (entry->d_tag == DT_STRSZ)
            entry->d_un.d_val = edit->strings_part.size;
    }
    move_segment(edit, PT_PHDR, edit->table_part);
    move_segment(edit, PT_DYNAMIC, edit->dynamic_part);
    move_segment(edit, PT_INTERP, edit->interpreter_part);
    /* The loader writes to the dynamic entries. */
    Elf64_Phdr added = {
        .p_type = PT_LOAD,
        .p_flags = PF_R | (edit->dynamic_part.size ? PF_W : 0),
        .p_offset = edit->offset,
        .p_vaddr = edit->address,
        .p_paddr = edit->address,
        .p_filesz = edit->tail.length,
        .p_memsz = edit->tail.length,
        .p_align = PAGE,
    };
    VECTOR_PUSH(&edit->segments, added);
    fill_part(edit, edit->table_part, edit->segments.items);
    fill_part(edit, edit->dynamic_part, edit->dynamic.items);
}

static bool write_at(int descriptor, const void *data, size_t size, uint64_t offset)
{
    while (size) {
        ssize_t written = pwrite(descriptor, data, size, (off_t)offset);
        if (written < 0)
            return false;
        data = (const char *)data + written;
        size -= written;
        offset += written;
    }
    return true;
}

/* The loader ignores section headers, but linkers and readelf go by them. */
static bool write_sections(int descriptor, const struct edit *edit, Elf64_Addr old_strings)
{
    Elf64_Shdr section;
    for (size_t i = 0; elf_section(edit->elf, i, &section); i++) {
        struct part part = {0};
        if (section.sh_type == SHT_DYNAMIC)
            part = edit->dynamic_part;
        else if (section.sh_type == SHT_STRTAB && section.sh_addr == old_strings)
            part = edit->strings_part;
        else if (slice_is(elf_section_name(edit->elf, &section), ".interp"))
            part = edit->interpreter_part;
        if (!part.size)
            continue;
        section.sh_offset = edit->offset + part.start;
        section.sh_addr = edit->address + part.start;
        section.sh_size = part.size;
        if (!write_at(descriptor, &section, sizeof section,
                      edit->elf->header.e_shoff + i * sizeof section))
            return false;
    }
    return true;
}

static bool write_tables(int descriptor, const struct edit *edit, Elf64_Off old_dynamic)
{
    Elf64_Ehdr header = edit->elf->header;
    header.e_phnum = edit->segments.count;
    if (edit->table_part.size)
        header.e_phoff = edit->offset + edit->table_part.start;
    return write_at(descriptor, edit->tail.data, edit->tail.length, edit->offset) &&
           (edit->dynamic_part.size ||
            write_at(descriptor, edit->dynamic.items, edit->dynamic.count * sizeof(Elf64_Dyn),
                     old_dynamic)) &&
           (edit->table_part.size ||
            write_at(descriptor, edit->segments.items, edit->segments.count * sizeof(Elf64_Phdr),
                     header.e_phoff)) &&
           write_at(descriptor, &header, sizeof header, 0);
}

bool elf_edit_paths(int descriptor, const struct elf *elf, const char *interpreter,
                    const char *rpath, struct error *error)
{
    CLEANUP(edit_free) struct edit edit = {.elf = elf};
    bool has_slot = copy_segments(&edit, interpreter != NULL);

    Elf64_Phdr dynamic;
    Elf64_Dyn strings_address, strings_size;
    if (!elf_find_segment(elf, PT_DYNAMIC, &dynamic) || tables_overlap(elf, &dynamic) ||
        !elf_find_dynamic_entry(elf, DT_STRTAB, &strings_address) ||
        !elf_find_dynamic_entry(elf, DT_STRSZ, &strings_size) ||
        elf_at_address(elf, strings_address.d_un.d_ptr).length < strings_size.d_un.d_val ||
        edit.segments.count >= PN_XNUM - 1 || !place_segment(&edit, interpreter && !has_slot))
        return error_set(error, "its ELF headers are damaged");
    copy_dynamic(&edit, strings_size.d_un.d_val);

    /* The aligned parts come first. */
    if (!has_slot)
        edit.table_part = reserve_part(&edit, (edit.segments.count + 1) * sizeof(Elf64_Phdr));
    if (edit.dynamic.count * sizeof(Elf64_Dyn) > dynamic.p_filesz)
        edit.dynamic_part = reserve_part(&edit, edit.dynamic.count * sizeof(Elf64_Dyn));
    if (interpreter) {
        edit.interpreter_part = reserve_part(&edit, strlen(interpreter) + 1);
        fill_part(&edit, edit.interpreter_part, interpreter);
    }
    edit.strings_part.start = edit.tail.length;
    buffer_append(&edit.tail, elf_at_address(elf, strings_address.d_un.d_ptr).data,
                  strings_size.d_un.d_val);
    buffer_append(&edit.tail, rpath, strlen(rpath) + 1);
    edit.strings_part.size = edit.tail.length - edit.strings_part.start;
    finish_tables(&edit);

    if (!write_sections(descriptor, &edit, strings_address.d_un.d_ptr) ||
        !write_tables(descriptor, &edit, dynamic.p_offset))
        return error_system(error, "cannot write its ELF headers");
    return true;
}
