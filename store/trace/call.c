#include "store/trace/call.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "store/trace/tracer.h"
#include "store/util/file.h"

enum { WORD = sizeof(uint64_t), SHORT_PATH = 256, LOAN_ROOM = 3 * PATH_MAX };

static const size_t argument_offsets[] = {
    offsetof(struct user_regs_struct, rdi), offsetof(struct user_regs_struct, rsi),
    offsetof(struct user_regs_struct, rdx), offsetof(struct user_regs_struct, r10),
    offsetof(struct user_regs_struct, r8),  offsetof(struct user_regs_struct, r9),
};

uint64_t call_original(const struct system_call *call, unsigned index)
{
    uint64_t value;
    memcpy(&value, (const char *)&call->registers + argument_offsets[index], WORD);
    return value;
}

void call_begin(struct system_call *call)
{
    call->number = (long)call->registers.orig_rax;
    for (unsigned i = 0; i < ARRAY_LENGTH(call->arguments); i++)
        call->arguments[i] = call_original(call, i);
}

/* If another thread has mapped the area meanwhile, this one's went elsewhere, and no harm is done.
 */
static void check_area(struct system_call *call)
{
    char byte = 0;
    call->again = call_write(call, CALL_AREA + CALL_AREA_SIZE - 1, &byte, 1);
    call->result = -ENOMEM;
}

static void map_area_first(struct system_call *call)
{
    const uint64_t arguments[] = {CALL_AREA,
                                  CALL_AREA_SIZE,
                                  PROT_READ | PROT_WRITE,
                                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
                                  -1,
                                  0};
    call->number = SYS_mmap;
    memcpy(call->arguments, arguments, sizeof arguments);
    call->answered = false;
    call->after = check_area;
}

bool call_prepare(struct system_call *call, struct user_regs_struct *registers)
{
    if (call->needs_area)
        map_area_first(call);
    *registers = call->registers;
    if (call->answered) {
        registers->orig_rax = -1;
        registers->rax = call->result;
        return true;
    }
    registers->orig_rax = call->number;
    for (unsigned i = 0; i < ARRAY_LENGTH(call->arguments); i++)
        memcpy((char *)registers + argument_offsets[i], &call->arguments[i], WORD);
    return memcmp(registers, &call->registers, sizeof *registers) != 0;
}

void call_end(struct system_call *call)
{
    free(call->state);
    *call = (struct system_call){
        .tracer = call->tracer, .thread = call->thread, .process = call->process};
}

void call_answer(struct system_call *call, long result)
{
    call->answered = true;
    call->result = result;
}

bool call_peek(const struct system_call *call, uint64_t address, uint64_t *words, size_t count)
{
    errno = 0;
    for (size_t i = 0; i < count && !errno; i++)
        words[i] = ptrace(PTRACE_PEEKDATA, call->thread, address + i * WORD, NULL);
    return !errno;
}

bool call_poke(const struct system_call *call, uint64_t address, const uint64_t *words,
               size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (ptrace(PTRACE_POKEDATA, call->thread, address + i * WORD, words[i]) != 0)
            return false;
    return true;
}

/* For the containers whose filters allow ptrace, but not process_vm_readv. */
static bool copy_by_words(const struct system_call *call, uint64_t address, char *data, size_t size,
                          bool writing)
{
    for (size_t done = 0, part; done < size; done += part) {
        size_t skipped = (address + done) % WORD;
        uint64_t word, place = address + done - skipped;
        char *within = (char *)&word + skipped;
        part = MIN(WORD - skipped, size - done);
        if (!call_peek(call, place, &word, 1))
            return false;
        memcpy(writing ? within : data + done, writing ? data + done : within, part);
        if (writing && !call_poke(call, place, &word, 1))
            return false;
    }
    return true;
}

static bool copy(const struct system_call *call, uint64_t address, void *data, size_t size,
                 bool writing)
{
    struct iovec here = {data, size}, there = {(void *)(uintptr_t)address, size};
    ssize_t length =
        (writing ? process_vm_writev : process_vm_readv)(call->thread, &here, 1, &there, 1, 0);
    if (length < 0 && (errno == EPERM || errno == ENOSYS))
        return copy_by_words(call, address, data, size, writing);
    return length == (ssize_t)size;
}

bool call_read(const struct system_call *call, uint64_t address, void *data, size_t size)
{
    return copy(call, address, data, size, false);
}

bool call_write(const struct system_call *call, uint64_t address, const void *data, size_t size)
{
    return copy(call, address, (void *)data, size, true);
}

/* No read crosses the end of a page, since the next may not be there. */
int call_read_path(const struct system_call *call, uint64_t address, char *path)
{
    for (size_t done = 0, part; done < PATH_MAX; done += part) {
        part = MIN(PAGE_SIZE - (address + done) % PAGE_SIZE, done ? PATH_MAX - done : SHORT_PATH);
        if (!call_read(call, address + done, path + done, part))
            return -EFAULT;
        if (memchr(path + done, '\0', part))
            return 0;
    }
    return -ENAMETOOLONG;
}

/* The tracer does not know which threads share their memory, so no two loans overlap anywhere. */
static size_t find_room(const struct tracer *tracer, size_t size)
{
    size_t start = CALL_AREA_RESERVED;
    for (bool pushed_on = true; TAKE(pushed_on);)
        VECTOR_EACH (other, &tracer->threads)
            if ((*other)->loan_start < start + size && start < (*other)->loan_end) {
                start = (*other)->loan_end;
                pushed_on = true;
            }
    return start;
}

uint64_t call_lend(struct system_call *call, const void *data, size_t size)
{
    size_t padded = roundup(size, WORD);
    if (!call->loan_end) {
        /* The first loan may be of any size. Room for a few paths follows it. */
        call->loan_next = find_room(call->tracer, padded + LOAN_ROOM);
        call->loan_start = call->loan_next;
        call->loan_end = call->loan_start + padded + LOAN_ROOM;
    }
    if (call->loan_end > CALL_AREA_SIZE || call->loan_next + padded > call->loan_end) {
        call_answer(call, -ENOMEM);
        return 0;
    }
    uint64_t address = CALL_AREA + call->loan_next;
    call->loan_next += padded;
    call->needs_area |= !call_write(call, address, data, size);
    return call->needs_area ? 0 : address;
}

pid_t call_process(struct system_call *call)
{
    if (!call->process) {
        char text[512] = {0};
        snprintf(text, sizeof text, "/proc/%d/status", call->thread);
        AUTO_CLOSE int file = open(text, O_RDONLY | O_CLOEXEC);
        const char *line = read(file, text, sizeof text - 1) > 0 ? strstr(text, "\nTgid:") : NULL;
        call->process = line ? (pid_t)strtol(line + strlen("\nTgid:"), NULL, 10) : call->thread;
    }
    return call->process;
}

long call_directly(long number, uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e)
{
    long result = syscall(number, a, b, c, d, e, (uint64_t)CALL_RULES_PASS);
    return result < 0 ? -errno : result;
}

long call_read_link(const char *file, char *target)
{
    long length = call_directly(SYS_readlink, ADDRESS(file), ADDRESS(target), PATH_MAX - 1, 0, 0);
    target[MAX(length, 0)] = '\0';
    return length;
}

struct descriptor_link call_descriptor_link(const struct system_call *call, int descriptor)
{
    struct descriptor_link link;
    if (descriptor == AT_FDCWD)
        snprintf(link.text, sizeof link.text, "/proc/%d/cwd", call->thread);
    else
        snprintf(link.text, sizeof link.text, "/proc/%d/fd/%d", call->thread, descriptor);
    return link;
}
