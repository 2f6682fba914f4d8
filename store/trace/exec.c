#include "store/trace/exec.h"

#include <errno.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "store/trace/loader.h"
#include "store/trace/lookup.h"
#include "store/trace/tracer.h"
#include "store/util/file.h"
#include "store/util/text.h"

enum { SCRIPT_DEPTH = 5, ARGUMENT_LIMIT = 1 << 20 }; /* the first is Linux's; the second is above */

/* From the name that was given to the file that the kernel is to start. */
struct exec_chain {
    struct lookup lookup;
    struct strings words; /* what scripts put in place of argv[0], from last to first */
    bool moved;           /* any file along the way */
};

static void chain_free(struct exec_chain *chain)
{
    strings_free(&chain->words);
}

static int find_executable(struct system_call *call, int directory, const char *name,
                           enum lookup_ending ending, struct exec_chain *chain)
{
    struct lookup *lookup = &chain->lookup;
    int result = lookup_find(call, directory, name, ending, lookup);
    chain->moved |= lookup->moved;
    if (result < 0 || !S_ISREG(lookup->type))
        return result ?: !lookup->type ? -ENOENT : S_ISLNK(lookup->type) ? -ELOOP : -EACCES;
    return (int)call_directly(SYS_access, ADDRESS(lookup->file), X_OK, 0, 0, 0);
}

static void read_program(const struct lookup *lookup, struct program *program)
{
    AUTO_CLOSE int file =
        (int)call_directly(SYS_open, ADDRESS(lookup->file), O_RDONLY | O_CLOEXEC, 0, 0, 0);
    program_read(file, program);
}

/* `chain` starts at the file that was named, and ends at a static program, a loader, or a file that
 * the tracer does not understand. */
static int follow(struct system_call *call, struct exec_chain *chain, struct loader_job *job)
{
    struct program *program = &job->program;
    for (int depth = 0;; depth++) {
        read_program(&chain->lookup, program);
        if (program->kind != PROGRAM_SCRIPT)
            break;
        if (depth == SCRIPT_DEPTH)
            return -ELOOP;
        if (depth == 0)
            strings_add(&chain->words, job->name);
        if (program->argument[0])
            strings_add(&chain->words, program->argument);
        strings_add(&chain->words, program->interpreter);
        int result = find_executable(call, AT_FDCWD, program->interpreter, LOOKUP_FOLLOW, chain);
        if (result < 0)
            return result;
    }
    strcpy(job->path, chain->lookup.path);
    strcpy(job->file, chain->lookup.file);
    if (program->kind == PROGRAM_UNKNOWN)
        return call->tracer->confining ? -ENOEXEC : 0;
    if (!program->interpreter[0])
        return 0;
    int result = find_executable(call, AT_FDCWD, program->interpreter, LOOKUP_FOLLOW, chain);
    job->maps_program = result == 0 && chain->lookup.moved;
    if (!job->maps_program) {
        strcpy(chain->lookup.file, job->file);
        return result;
    }
    struct program loader;
    read_program(&chain->lookup, &loader);
    job->loader_entry = loader.header.e_entry;
    return loader.kind == PROGRAM_ELF && !loader.interpreter[0] ? 0 : -ELIBBAD;
}

/* Appends the addresses of all arguments but the first, and the NULL that ends them. */
static int read_later_arguments(const struct system_call *call, uint64_t address,
                                struct buffer *vector)
{
    uint64_t words[PAGE_SIZE / sizeof(uint64_t)];
    for (size_t count = 0; address;) {
        size_t part = (PAGE_SIZE - address % PAGE_SIZE) / sizeof *words ?: 1;
        if (count > ARGUMENT_LIMIT)
            return -E2BIG;
        if (!call_read(call, address, words, part * sizeof *words))
            return -EFAULT;
        address += part * sizeof *words;
        for (size_t i = 0; i < part && address; i++)
            if (!words[i])
                address = 0;
            else if (count++ > 0)
                buffer_append(vector, &words[i], sizeof *words);
    }
    buffer_append(vector, &(uint64_t){0}, sizeof *words);
    return 0;
}

/* Returns the address of a script's argv in the program's memory, or 0 as call_lend does. */
static uint64_t lend_arguments(struct system_call *call, uint64_t original,
                               const struct strings *words)
{
    AUTO_BUFFER vector = {0};
    size_t head = words->count * sizeof(uint64_t);
    memset(buffer_reserve(&vector, head), 0, head);
    buffer_advance(&vector, head);
    int result = read_later_arguments(call, original, &vector);
    if (result < 0) {
        call_answer(call, result);
        return 0;
    }
    uint64_t address = call_lend(call, vector.data, vector.length);
    uint64_t addresses[2 * SCRIPT_DEPTH + 1];
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->items[words->count - 1 - i];
        if (!address || !(addresses[i] = call_lend(call, word, strlen(word) + 1)))
            return 0;
    }
    call_write(call, address, addresses, head);
    return address;
}

/* What the kernel tells a program that it was started as. */
static void name_job(struct loader_job *job, int directory, const char *name)
{
    AUTO_FREE char *full = directory == AT_FDCWD || name[0] == '/'
                               ? text_copy(name)
                               : text_format("/dev/fd/%d%s%s", directory, *name ? "/" : "", name);
    snprintf(job->name, sizeof job->name, "%s", full);
}

void exec_handle(struct system_call *call)
{
    bool at = call->number == SYS_execveat;
    int directory = at ? (int)call->arguments[0] : AT_FDCWD;
    uint64_t flags = at ? call->arguments[4] : 0;
    uint64_t arguments = call->arguments[at + 1], environment = call->arguments[at + 2];
    AUTO_FREE struct loader_job *job = memory_allocate(sizeof *job);
    CLEANUP(chain_free) struct exec_chain chain = {.moved = call->tracer->confining};
    job->maps_program = false;
    job->loader_entry = 0;

    char name[PATH_MAX];
    int result = call_read_path(call, call->arguments[at], name);
    if (result == 0 && !name[0] && !(flags & AT_EMPTY_PATH))
        result = -ENOENT;
    if (result == 0) {
        name_job(job, directory, name);
        result =
            find_executable(call, directory, name,
                            flags & AT_SYMLINK_NOFOLLOW ? LOOKUP_KEEP_LINK : LOOKUP_FOLLOW, &chain)
                ?: follow(call, &chain, job);
    }
    if (!chain.moved)
        return;
    if (result < 0) {
        call_answer(call, result);
        return;
    }
    if (chain.words.count && !(arguments = lend_arguments(call, arguments, &chain.words)))
        return;
    call->number = SYS_execve;
    call->arguments[0] = call_lend(call, chain.lookup.file, strlen(chain.lookup.file) + 1);
    call->arguments[1] = arguments;
    call->arguments[2] = environment;
    if (job->program.kind == PROGRAM_ELF)
        call->state = TAKE(job);
}
