#include "store/sandbox/vary/clock.h"

#include <dlfcn.h>
#include <elf.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "store/sandbox/vary/interception.h"
#include "store/util/file.h"

/* 398 days, 6 hours, 59 minutes and 5 seconds: every field of a date changes, the weekday too. */
#define SECONDS 34412345
#define QUOTE(text) #text
#define NUMBER(macro) "$" QUOTE(macro)

/* Each replacement asks the kernel, and adds to the answer. They are data to be copied. */
/* clang-format off */
__asm__(".pushsection .rodata\n"
        "replacements:\n"
        "shifted_clock_gettime:\n"
        "    mov " NUMBER(SYS_clock_gettime) ", %eax; syscall\n"
        "    test %rax, %rax; jnz 2f\n"
        "    cmp " NUMBER(CLOCK_REALTIME) ", %edi; je 1f\n"
        "    cmp " NUMBER(CLOCK_REALTIME_COARSE) ", %edi; jne 2f\n"
        "1:  addq " NUMBER(SECONDS) ", (%rsi)\n"
        "2:  ret\n"
        "shifted_gettimeofday:\n"
        "    mov " NUMBER(SYS_gettimeofday) ", %eax; syscall\n"
        "    test %rax, %rax; jnz 1f\n"
        "    test %rdi, %rdi; jz 1f\n"
        "    addq " NUMBER(SECONDS) ", (%rdi)\n"
        "1:  ret\n"
        "shifted_time:\n"
        "    mov " NUMBER(SYS_time) ", %eax; syscall\n"
        "    add " NUMBER(SECONDS) ", %rax\n"
        "    test %rdi, %rdi; jz 1f\n"
        "    mov %rax, (%rdi)\n"
        "1:  ret\n"
        "replacements_end:\n"
        ".popsection");
/* clang-format on */

extern const char replacements[], replacements_end[];
extern const char shifted_clock_gettime[], shifted_gettimeofday[], shifted_time[];

static const struct {
    const char *name;
    const char *replacement;
} functions[] = {
    {"__vdso_clock_gettime", shifted_clock_gettime},
    {"__vdso_gettimeofday", shifted_gettimeofday},
    {"__vdso_time", shifted_time},
};

static size_t replacement_offset(const char *label)
{
    return (uintptr_t)label - (uintptr_t)replacements;
}

bool clock_shift_prepare(struct clock_shift *shift)
{
    const Elf64_Ehdr *image = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    void *vdso = dlopen("linux-vdso.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (!image || !vdso)
        return false;
    bool found = true;
    for (size_t i = 0; i < ARRAY_LENGTH(functions); i++) {
        const char *function = dlsym(vdso, functions[i].name);
        found &= function != NULL;
        shift->functions[i] = (uintptr_t)function - (uintptr_t)image;
    }
    dlclose(vdso);
    /* The section headers are mapped with the code, and no loader reads them. */
    shift->spare = image->e_shoff;
    return found && image->e_shnum * sizeof(Elf64_Shdr) >= replacement_offset(replacements_end);
}

static off_t find_vdso(pid_t thread)
{
    AUTO_CLOSE int file = interception_open(thread, "auxv", O_RDONLY);
    Elf64_auxv_t entries[64];
    ssize_t length = read(file, entries, sizeof entries);
    for (ssize_t i = 0; i < length / (ssize_t)sizeof *entries; i++)
        if (entries[i].a_type == AT_SYSINFO_EHDR)
            return (off_t)entries[i].a_un.a_val;
    return 0;
}

/* Writing through /proc gives the process a private copy of the page, as a breakpoint does. */
static bool redirect(const struct clock_shift *shift, int memory, off_t vdso)
{
    ssize_t size = (ssize_t)replacement_offset(replacements_end);
    if (!vdso || pwrite(memory, replacements, size, vdso + (off_t)shift->spare) != size)
        return false;
    for (size_t i = 0; i < ARRAY_LENGTH(functions); i++) {
        struct __attribute__((packed)) {
            uint8_t opcode;
            int32_t distance;
        } jump = {.opcode = 0xe9};
        jump.distance = (int32_t)(shift->spare + replacement_offset(functions[i].replacement) -
                                  (shift->functions[i] + sizeof jump));
        if (pwrite(memory, &jump, sizeof jump, vdso + (off_t)shift->functions[i]) != sizeof jump)
            return false;
    }
    return true;
}

/* A deadline that was moved back already, or is on another clock, lies nowhere near that far. */
static bool restore_deadline(int memory, off_t address)
{
    time_t seconds;
    if (pread(memory, &seconds, sizeof seconds, address) != sizeof seconds ||
        seconds < time(NULL) + SECONDS / 2)
        return true;
    seconds -= SECONDS;
    return pwrite(memory, &seconds, sizeof seconds, address) == sizeof seconds;
}

bool clock_shift_apply(const struct clock_shift *shift, pid_t thread, long number,
                       const uint64_t *arguments)
{
    AUTO_CLOSE int memory = interception_open(thread, "mem", O_RDWR);
    switch (number) {
    case CLOCK_SHIFT_START_CALL: return redirect(shift, memory, find_vdso(thread));
    case SYS_futex: return restore_deadline(memory, (off_t)arguments[3]);
    case SYS_clock_nanosleep: return restore_deadline(memory, (off_t)arguments[2]);
    default:
        return restore_deadline(memory,
                                (off_t)(arguments[2] + offsetof(struct itimerspec, it_value)));
    }
}
