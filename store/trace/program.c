#include "store/trace/program.h"

#include <stdbool.h>
#include <string.h>
#include <sys/user.h>
#include <unistd.h>

#define BLANKS " \t"
#define ADDRESS_LIMIT (1ULL << 46)

/* `line` follows the "#!", and ends in NUL where the kernel stops reading. */
static bool read_script(char *line, bool filled, struct program *program)
{
    bool whole = !filled || strchr(line, '\n');
    size_t length = strcspn(line, "\n");
    while (length && strchr(BLANKS, line[length - 1]))
        length--;
    char *name = line + strspn(line, BLANKS);
    /* A name that may have been cut short is not run. An argument is. */
    if (!whole && !strpbrk(name, BLANKS))
        return false;
    line[length] = '\0';
    if (name >= line + length)
        return false;
    char *end = name + strcspn(name, BLANKS);
    strcpy(program->argument, end + strspn(end, BLANKS));
    *end = '\0';
    strcpy(program->interpreter, name);
    return true;
}

static bool read_exactly(int file, void *data, size_t size, uint64_t offset)
{
    return pread(file, data, size, (off_t)offset) == (ssize_t)size;
}

static bool is_loadable(const Elf64_Phdr *segment)
{
    return segment->p_filesz <= segment->p_memsz && segment->p_memsz < ADDRESS_LIMIT &&
           segment->p_vaddr < ADDRESS_LIMIT &&
           (segment->p_vaddr - segment->p_offset) % PAGE_SIZE == 0;
}

static bool read_elf(int file, struct program *program)
{
    const Elf64_Ehdr *header = &program->header;
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_machine != EM_X86_64 ||
        (header->e_type != ET_EXEC && header->e_type != ET_DYN) ||
        header->e_phentsize != sizeof(Elf64_Phdr) || header->e_phnum > PROGRAM_SEGMENT_LIMIT ||
        !read_exactly(file, program->segments, header->e_phnum * sizeof(Elf64_Phdr),
                      header->e_phoff))
        return false;
    for (size_t i = 0; i < header->e_phnum; i++) {
        const Elf64_Phdr *segment = &program->segments[i];
        size_t size = segment->p_filesz;
        if (segment->p_type == PT_LOAD && !is_loadable(segment))
            return false;
        if (segment->p_type == PT_INTERP && !program->interpreter[0] &&
            (size < 2 || size > PATH_MAX ||
             !read_exactly(file, program->interpreter, size, segment->p_offset) ||
             program->interpreter[size - 1]))
            return false;
    }
    return true;
}

void program_read(int file, struct program *program)
{
    char start[PROGRAM_LINE_SIZE] = {0};
    ssize_t length = pread(file, start, sizeof start - 1, 0);
    program->kind = PROGRAM_UNKNOWN;
    program->interpreter[0] = program->argument[0] = '\0';
    memcpy(&program->header, start, sizeof program->header);
    if (memcmp(start, "#!", 2) == 0 && read_script(start + 2, length == sizeof start - 1, program))
        program->kind = PROGRAM_SCRIPT;
    else if (memcmp(start, ELFMAG, SELFMAG) == 0 && read_elf(file, program))
        program->kind = PROGRAM_ELF;
    else
        program->interpreter[0] = '\0';
}
