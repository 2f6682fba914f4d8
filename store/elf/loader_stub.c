#include "store/elf/loader_stub.h"

#include <sys/mman.h>
#include <unistd.h>

#include "store/util/memory.h"

enum { PAGE = 4096, MAPPING_LIMIT = 8 };

/* It follows the code, which knows these offsets. Addresses are as linked. */
struct stub_data {
    uint64_t own_address;       /*  0 */
    uint64_t entry;             /*  8: the program's own */
    uint64_t table_address;     /* 16: its segment table */
    uint64_t table_size;        /* 24 */
    uint64_t table_entry;       /* 32: the offset in the table of PT_PHDR */
    uint64_t interpreter_entry; /* 40: and of what was PT_INTERP */
    uint64_t loader_path;       /* 48: the address of the relative path */
    uint64_t loader_size;       /* 56: in memory */
    uint64_t loader_entry;      /* 64 */
    uint64_t zero_address;      /* 72: where the loader's file ends within a page */
    uint64_t zero_size;         /* 80 */
    struct {
        uint64_t address, size, protection, offset;
    } mappings[MAPPING_LIMIT + 1]; /* 88: until one has no size */
};

/* In assembly, so that an export's bytes do not depend on the compiler that built kiln.
 *
 *     rbx  the plan          r12  where the loader is     r13  the loader's file
 *     r14  scratch pages: a copy of the segment table, then the loader's path
 *     r15  how far the program is from where it was linked
 */
__asm__(
    ".pushsection .rodata\n"
    ".balign 16\n"
    "starter_code:\n"
    "   lea starter_code_end(%rip), %rbx\n"
    "   mov %rbx, %r15\n"
    "   sub 0(%rbx), %r15\n"
    "   mov $16384, %esi\n"
    "   call .Lallocate\n"
    "   mov %rax, %r14\n"

    /* The loader's path: the program's folder, and the relative path. */
    "   mov $89, %eax\n" /* readlink */
    "   lea .Lself(%rip), %rdi\n"
    "   lea 4096(%r14), %rsi\n"
    "   mov $4096, %edx\n"
    "   call .Lsystem\n"
    "   lea 4096(%r14,%rax), %rdi\n"
    "1: dec %rdi\n"
    "   cmpb $'/', (%rdi)\n"
    "   jne 1b\n"
    "   inc %rdi\n"
    "   mov 48(%rbx), %rsi\n"
    "   add %r15, %rsi\n"
    "1: lodsb\n"
    "   stosb\n"
    "   test %al, %al\n"
    "   jnz 1b\n"

    /* Map it over zeroed pages, which stay where its segments are longer than its file. */
    "   mov $2, %eax\n" /* open */
    "   lea 4096(%r14), %rdi\n"
    "   xor %esi, %esi\n"
    "   call .Lsystem\n"
    "   mov %rax, %r13\n"
    "   mov 56(%rbx), %rsi\n"
    "   call .Lallocate\n"
    "   mov %rax, %r12\n"
    "   lea 88(%rbx), %rbp\n"
    "1: mov $9, %eax\n" /* mmap */
    "   mov 0(%rbp), %rdi\n"
    "   add %r12, %rdi\n"
    "   mov 8(%rbp), %rsi\n"
    "   mov 16(%rbp), %rdx\n"
    "   mov $0x12, %r10d\n" /* MAP_PRIVATE | MAP_FIXED */
    "   mov %r13, %r8\n"
    "   mov 24(%rbp), %r9\n"
    "   call .Lsystem\n"
    "   add $32, %rbp\n"
    "   cmpq $0, 8(%rbp)\n"
    "   jne 1b\n"
    "   mov $3, %eax\n" /* close */
    "   mov %r13, %rdi\n"
    "   syscall\n"
    "   mov 72(%rbx), %rdi\n"
    "   add %r12, %rdi\n"
    "   mov 80(%rbx), %rcx\n"
    "   xor %eax, %eax\n"
    "   rep stosb\n"

    /* The loader must find PT_INTERP, so it gets a copy of the table that has it. */
    "   mov 16(%rbx), %rsi\n"
    "   add %r15, %rsi\n"
    "   mov %r14, %rdi\n"
    "   mov 24(%rbx), %rcx\n"
    "   rep movsb\n"
    "   mov %r14, %rcx\n"
    "   sub %r15, %rcx\n"
    "   mov 32(%rbx), %rax\n"
    "   mov %rcx, 16(%r14,%rax)\n" /* p_vaddr */
    "   add $4096, %rcx\n"
    "   mov 40(%rbx), %rax\n"
    "   movl $3, (%r14,%rax)\n" /* p_type */
    "   mov %rcx, 16(%r14,%rax)\n"

    /* The auxiliary vector follows the arguments and the environment. */
    "   mov (%rsp), %rax\n"
    "   lea 16(%rsp,%rax,8), %rsi\n"
    "1: lodsq\n"
    "   test %rax, %rax\n"
    "   jnz 1b\n"
    "   add 8(%rbx), %r15\n"
    "1: mov (%rsi), %rax\n"
    "   mov 8(%rsi), %rcx\n"
    "   cmp $3, %rax\n" /* AT_PHDR */
    "   cmove %r14, %rcx\n"
    "   cmp $7, %rax\n" /* AT_BASE */
    "   cmove %r12, %rcx\n"
    "   cmp $9, %rax\n" /* AT_ENTRY */
    "   cmove %r15, %rcx\n"
    "   mov %rcx, 8(%rsi)\n"
    "   add $16, %rsi\n"
    "   test %rax, %rax\n"
    "   jnz 1b\n"
    "   add 64(%rbx), %r12\n"
    "   xor %edx, %edx\n"
    "   jmp *%r12\n"

    ".Lallocate:\n"
    "   mov $9, %eax\n" /* mmap */
    "   xor %edi, %edi\n"
    "   mov $3, %edx\n"     /* PROT_READ | PROT_WRITE */
    "   mov $0x22, %r10d\n" /* MAP_PRIVATE | MAP_ANONYMOUS */
    "   mov $-1, %r8\n"
    "   xor %r9d, %r9d\n"
    ".Lsystem:\n"
    "   syscall\n"
    "   test %rax, %rax\n"
    "   js 1f\n"
    "   ret\n"
    "1: mov $1, %eax\n" /* write */
    "   mov $2, %edi\n"
    "   lea .Lcomplaint(%rip), %rsi\n"
    "   mov $.Lself - .Lcomplaint, %edx\n"
    "   syscall\n"
    "   mov $60, %eax\n" /* exit */
    "   mov $127, %edi\n"
    "   syscall\n"
    ".Lcomplaint: .ascii \"cannot start: keep this program in its bundle, and mount /proc\\n\"\n"
    ".Lself: .asciz \"/proc/self/exe\"\n"
    ".balign 8, 0\n"
    "starter_code_end:\n"
    ".popsection");

extern const char starter_code[] __attribute__((visibility("hidden")));
extern const char starter_code_end[] __attribute__((visibility("hidden")));

static uint64_t round_up(uint64_t value, uint64_t unit)
{
    return (value + unit - 1) / unit * unit;
}

static bool plan_loader(const struct elf *loader, struct stub_data *plan)
{
    size_t count = 0;
    Elf64_Phdr segment;
    for (size_t i = 0; elf_segment(loader, i, &segment); i++) {
        if (segment.p_type != PT_LOAD)
            continue;
        /* Only the last segment may need zeros. */
        if (count == MAPPING_LIMIT || plan->zero_address || segment.p_filesz == 0)
            return false;
        uint64_t skew = segment.p_vaddr % PAGE;
        plan->mappings[count].address = segment.p_vaddr - skew;
        plan->mappings[count].size = segment.p_filesz + skew;
        plan->mappings[count].offset = segment.p_offset - skew;
        plan->mappings[count++].protection = (segment.p_flags & PF_R ? PROT_READ : 0) |
                                             (segment.p_flags & PF_W ? PROT_WRITE : 0) |
                                             (segment.p_flags & PF_X ? PROT_EXEC : 0);
        plan->loader_size = segment.p_vaddr + segment.p_memsz;
        if (segment.p_memsz > segment.p_filesz) {
            plan->zero_address = segment.p_vaddr + segment.p_filesz;
            plan->zero_size = round_up(plan->zero_address, PAGE) - plan->zero_address;
        }
    }
    plan->loader_entry = loader->header.e_entry;
    return count > 0 && loader->header.e_type == ET_DYN;
}

static bool write_at(int descriptor, const void *data, size_t size, uint64_t offset)
{
    return pwrite(descriptor, data, size, (off_t)offset) == (ssize_t)size;
}

bool loader_stub_install(int descriptor, const struct elf *program, const struct elf *loader,
                         struct error *error)
{
    Elf64_Ehdr header = program->header;
    Elf64_Phdr table[PAGE / sizeof(Elf64_Phdr)];
    struct stub_data plan = {.entry = header.e_entry, .table_size = header.e_phnum * sizeof *table};
    if (!plan_loader(loader, &plan))
        return error_set(error, "its loader is of an unknown kind");
    size_t count = 0;
    for (; count < ARRAY_LENGTH(table) && elf_segment(program, count, &table[count]); count++) {
        if (table[count].p_type == PT_PHDR) {
            plan.table_entry = count * sizeof *table;
            plan.table_address = table[count].p_vaddr;
        } else if (table[count].p_type == PT_INTERP) {
            plan.interpreter_entry = count * sizeof *table;
            plan.loader_path = table[count].p_vaddr;
            table[count].p_type = PT_NULL;
        }
    }
    if (count != header.e_phnum || !plan.table_address || !plan.loader_path)
        return error_set(error, "its ELF headers are of an unknown kind");

    /* The segment that elf_edit_paths added ends the file, so it can grow. */
    Elf64_Phdr *last = &table[count - 1];
    size_t code_size = (uintptr_t)starter_code_end - (uintptr_t)starter_code;
    uint64_t start = round_up(last->p_filesz, sizeof(uint64_t));
    header.e_entry = last->p_vaddr + start;
    plan.own_address = header.e_entry + code_size;
    last->p_filesz = last->p_memsz = start + code_size + sizeof plan;
    last->p_flags |= PF_X;
    return (write_at(descriptor, starter_code, code_size, last->p_offset + start) &&
            write_at(descriptor, &plan, sizeof plan, last->p_offset + start + code_size) &&
            write_at(descriptor, table, plan.table_size, header.e_phoff) &&
            write_at(descriptor, &header, sizeof header, 0)) ||
           error_system(error, "cannot write its ELF headers");
}
