#include "store/trace/loader.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "store/trace/tracer.h"
#include "store/util/buffer.h"
#include "store/util/path.h"

/* In the area of call.h, where children inherit them: the program's path, and the name that it was
 * started by. */
#define PROGRAM_PATH CALL_AREA
#define PROGRAM_NAME (CALL_AREA + PATH_MAX)

/* Where position-independent programs go: just below where the kernel puts them, and the heap. */
#define PROGRAM_BASE 0x550100000000
#define PROGRAM_SPREAD 0x3fffe00000

#define QUOTE(text) #text
#define NUMBER(macro) "$" QUOTE(macro)

enum { WORD = sizeof(uint64_t), AUXILIARY_LIMIT = 64 };

/* The stub makes the calls that are listed on its stack, which costs no stop for each. The result
 * of `open` is the fifth argument of those that follow. It ends with a getcwd, which the filter
 * stops, and whose first argument is 0 or the error. This is data to be copied. */
/* clang-format off */
__asm__(".pushsection .rodata\n"
        ".balign 8\n"
        "loader_stub:\n"
        "1:  pop %rax; pop %rdi; pop %rsi; pop %rdx; pop %r10; pop %r9\n"
        "2:  mov %eax, %ebx\n"
        "    syscall\n"
        "    cmp " NUMBER(SYS_open) ", %ebx; cmove %eax, %r8d\n"
        "    test %rax, %rax; jns 1b\n"
        "    mov %eax, %edi; push " NUMBER(SYS_getcwd) "; pop %rax; jmp 2b\n"
        ".org loader_stub + 40\n"
        ".popsection");
/* clang-format on */
extern const uint64_t loader_stub[LOADER_STUB_WORDS];

struct stub_call {
    uint64_t number, first, second, third, fourth, sixth;
};

static void list(struct buffer *calls, struct stub_call call)
{
    buffer_append(calls, &call, sizeof call);
}

static uint64_t page_start(uint64_t address)
{
    return address & PAGE_MASK;
}

static uint64_t page_end(uint64_t address)
{
    return page_start(address + PAGE_SIZE - 1);
}

static void list_segment(struct buffer *calls, uint64_t base, const Elf64_Phdr *segment)
{
    uint64_t start = page_start(base + segment->p_vaddr);
    uint64_t file_end = page_end(base + segment->p_vaddr + segment->p_filesz);
    uint64_t end = page_end(base + segment->p_vaddr + segment->p_memsz);
    int protection = (segment->p_flags & PF_R ? PROT_READ : 0) |
                     (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                     (segment->p_flags & PF_X ? PROT_EXEC : 0);
    if (segment->p_filesz)
        list(calls, (struct stub_call){.number = SYS_mmap,
                                       start,
                                       file_end - start,
                                       protection,
                                       MAP_PRIVATE | MAP_FIXED,
                                       page_start(segment->p_offset)});
    else
        file_end = start;
    if (end > file_end)
        list(calls, (struct stub_call){.number = SYS_mmap,
                                       file_end,
                                       end - file_end,
                                       protection,
                                       MAP_PRIVATE | MAP_FIXED | MAP_ANONYMOUS});
}

static void list_program(struct buffer *calls, const struct loader_job *job, uint64_t file)
{
    list(calls, (struct stub_call){.number = SYS_open, file, O_RDONLY | O_CLOEXEC});
    for (size_t i = 0; i < job->program.header.e_phnum; i++) {
        const Elf64_Phdr *segment = &job->program.segments[i];
        if (segment->p_type == PT_LOAD)
            list_segment(calls, job->base, segment);
        if (segment->p_type == PT_GNU_STACK && segment->p_flags & PF_X)
            list(calls, (struct stub_call){.number = SYS_mprotect,
                                           page_start(job->start.rsp),
                                           PAGE_SIZE,
                                           PROT_READ | PROT_WRITE | PROT_EXEC | PROT_GROWSDOWN});
    }
}

/* What follows a segment's data in its last page is to be zero. */
static void clear_segment_ends(const struct system_call *call, const struct loader_job *job)
{
    static const char zeros[PAGE_SIZE];
    for (size_t i = 0; i < job->program.header.e_phnum; i++) {
        const Elf64_Phdr *segment = &job->program.segments[i];
        uint64_t end = job->base + segment->p_vaddr + segment->p_filesz;
        if (segment->p_type == PT_LOAD && segment->p_memsz > segment->p_filesz)
            call_write(call, end, zeros, page_end(end) - end);
    }
}

static uint64_t address_of_segment_table(const struct loader_job *job)
{
    uint64_t offset = job->program.header.e_phoff;
    for (size_t i = 0; i < job->program.header.e_phnum; i++) {
        const Elf64_Phdr *segment = &job->program.segments[i];
        if (segment->p_type == PT_LOAD && offset - segment->p_offset < segment->p_filesz)
            return job->base + segment->p_vaddr + offset - segment->p_offset;
    }
    return 0;
}

/* The stack holds argc, argv and the environment, each of the two with a NULL, and then it. */
static uint64_t find_auxiliary_vector(const struct system_call *call, uint64_t address)
{
    uint64_t words[PAGE_SIZE / WORD];
    address += WORD;
    for (int ends = 0;;) {
        size_t count = (PAGE_SIZE - address % PAGE_SIZE) / WORD;
        if (!call_read(call, address, words, count * WORD))
            return 0;
        for (size_t i = 0; i < count; i++) {
            address += WORD;
            if (!words[i] && ++ends == 2)
                return address;
        }
    }
}

static void rewrite_entry(const struct tracer *tracer, const struct loader_job *job,
                          Elf64_auxv_t *entry, uint64_t loader)
{
    uint64_t type = entry->a_type, *value = &entry->a_un.a_val;
    if (type == AT_EXECFN)
        *value = PROGRAM_NAME;
    else if (tracer->confining && (type == AT_UID || type == AT_EUID))
        *value = tracer->seeming.user;
    else if (tracer->confining && (type == AT_GID || type == AT_EGID))
        *value = tracer->seeming.group;
    else if (job->maps_program && type == AT_PHDR)
        *value = address_of_segment_table(job);
    else if (job->maps_program && type == AT_PHNUM)
        *value = job->program.header.e_phnum;
    else if (job->maps_program && type == AT_ENTRY)
        *value = job->base + job->program.header.e_entry;
    else if (job->maps_program && type == AT_BASE)
        *value = loader;
}

static bool rewrite_auxiliary_vector(const struct system_call *call, const struct loader_job *job)
{
    Elf64_auxv_t entries[AUXILIARY_LIMIT] = {0};
    uint64_t address = find_auxiliary_vector(call, job->start.rsp), loader = 0;
    /* The stack may end within the limit, though not within a page that the vector reaches. */
    size_t size = MIN(sizeof entries, page_end(address + 1) - address);
    if (!address || !(call_read(call, address, entries, sizeof entries) ||
                      call_read(call, address, entries, size)))
        return false;
    size_t count = 0;
    for (; count < AUXILIARY_LIMIT && entries[count].a_type != AT_NULL; count++)
        if (entries[count].a_type == AT_ENTRY)
            loader = entries[count].a_un.a_val - job->loader_entry;
    for (size_t i = 0; i < count; i++)
        rewrite_entry(call->tracer, job, &entries[i], loader);
    return call_write(call, address, entries, count * sizeof *entries);
}

/* execve cannot fail any more, so the process dies, as it does when the kernel fails this late. */
static void give_up(struct system_call *call)
{
    kill(call->thread, SIGKILL);
    call_end(call);
}

/* The stub's `open` goes through as it is. Its last call becomes the `close`, and returns to where
 * the kernel meant to start. Any other call is not the stub's: a program can be made to cover it.
 */
static void take_stub_call(struct system_call *call)
{
    struct loader_job *job = call->state;
    if (call->number == SYS_open && TAKE(job->awaits_open))
        return;
    if (call->number != SYS_getcwd || call->arguments[0] != 0 ||
        !rewrite_auxiliary_vector(call, job) ||
        !call_write(call, PROGRAM_PATH, job->path, strlen(job->path) + 1) ||
        !call_write(call, PROGRAM_NAME, job->name, strlen(job->name) + 1) ||
        !call_poke(call, page_start(job->start.rip), job->covered, LOADER_STUB_WORDS)) {
        give_up(call);
        return;
    }
    struct user_regs_struct registers = job->start;
    registers.orig_rax = job->maps_program ? SYS_close : -1;
    registers.rdi = job->maps_program ? call->arguments[4] : 0;
    registers.rax = 0;
    if (job->maps_program)
        clear_segment_ends(call, job);
    call_end(call);
    call->registers = registers;
}

static uint64_t append_text(struct buffer *stack, uint64_t top, const char *text)
{
    size_t offset = stack->length;
    buffer_append(stack, text, strlen(text) + 1);
    return top + offset;
}

void loader_start(struct system_call *call, struct loader_job *job)
{
    call->state = job;
    job->awaits_open = job->maps_program;
    if (ptrace(PTRACE_GETREGS, call->thread, NULL, &job->start) != 0)
        return;
    /* The kernel chose the loader's place, so this is as random as the kernel means it to be. */
    job->base =
        job->program.header.e_type == ET_DYN ? PROGRAM_BASE + (job->start.rip & PROGRAM_SPREAD) : 0;

    const char *name = path_base_name(job->name);
    AUTO_BUFFER texts = {0}, calls = {0};
    uint64_t top = job->start.rsp - roundup(strlen(name) + strlen(job->file) + 2, WORD);
    list(&calls,
         (struct stub_call){.number = SYS_prctl, PR_SET_NAME, append_text(&texts, top, name)});
    list(&calls, (struct stub_call){.number = SYS_mmap,
                                    CALL_AREA,
                                    CALL_AREA_SIZE,
                                    PROT_READ | PROT_WRITE,
                                    MAP_PRIVATE | MAP_FIXED | MAP_ANONYMOUS | MAP_NORESERVE});
    if (job->maps_program)
        list_program(&calls, job, append_text(&texts, top, job->file));
    list(&calls, (struct stub_call){.number = SYS_getcwd});

    struct user_regs_struct registers = job->start;
    registers.rip = page_start(registers.rip);
    registers.rsp = top - calls.length;
    buffer_append_slice(&calls, buffer_slice(&texts));
    /* Many arguments leave no stack to spare, and only ptrace's own writes make it grow. */
    if ((call_write(call, registers.rsp, calls.data, calls.length) ||
         (call_poke(call, registers.rsp, &(uint64_t){0}, 1) &&
          call_write(call, registers.rsp, calls.data, calls.length))) &&
        call_peek(call, registers.rip, job->covered, LOADER_STUB_WORDS) &&
        call_poke(call, registers.rip, loader_stub, LOADER_STUB_WORDS) &&
        ptrace(PTRACE_SETREGS, call->thread, NULL, &registers) == 0)
        call->takeover = take_stub_call;
    else
        give_up(call);
}

bool loader_find_program(const struct system_call *call, pid_t process, char *path)
{
    struct system_call other = {.thread = process == call->process ? call->thread : process};
    return tracer_has(other.thread) && call_read_path(&other, PROGRAM_PATH, path) == 0 && path[0];
}
