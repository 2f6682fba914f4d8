#include "store/elf/search_stub.h"

#include <elf.h>
#include <stddef.h>
#include <string.h>

/* The strings that follow it are these, and the needed name. */
static const char first_strings[] = "\0$ORIGIN";

struct image {
    Elf64_Ehdr header;
    Elf64_Phdr segments[3];
    Elf64_Dyn dynamic[7];
    Elf64_Sym no_symbol;
};

void search_stub_write(const char *needed, struct buffer *library)
{
    struct image image;
    size_t strings = sizeof first_strings + strlen(needed) + 1;
    size_t size = sizeof image + strings, dynamic = offsetof(struct image, dynamic);
    image = (struct image){
        .header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
                               EV_CURRENT},
                   .e_type = ET_DYN,
                   .e_machine = EM_X86_64,
                   .e_version = EV_CURRENT,
                   .e_phoff = offsetof(struct image, segments),
                   .e_ehsize = sizeof image.header,
                   .e_phentsize = sizeof *image.segments,
                   .e_phnum = ARRAY_LENGTH(image.segments)},
        /* The loader writes to the dynamic section, and without the third segment it would make
         * the stack executable. */
        .segments = {{PT_LOAD, PF_R | PF_W, .p_filesz = size, .p_memsz = size, .p_align = 4096},
                     {PT_DYNAMIC, PF_R | PF_W, dynamic, dynamic, dynamic, sizeof image.dynamic,
                      sizeof image.dynamic, sizeof(Elf64_Xword)},
                     {PT_GNU_STACK, .p_flags = PF_R | PF_W}},
        .dynamic = {{DT_NEEDED, {sizeof first_strings}},
                    {DT_RPATH, {1}},
                    {DT_STRTAB, {sizeof image}},
                    {DT_STRSZ, {strings}},
                    {DT_SYMTAB, {offsetof(struct image, no_symbol)}},
                    {DT_SYMENT, {sizeof image.no_symbol}}},
    };
    buffer_append(library, &image, sizeof image);
    buffer_append(library, first_strings, sizeof first_strings);
    buffer_append(library, needed, strlen(needed) + 1);
}
