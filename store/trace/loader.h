/* Finishes an execve that exec.h changed. For a dynamic program, the kernel has started its loader
 * alone. Before the loader's first instruction, the new process is made to map the program, and its
 * auxiliary vector is rewritten to what the kernel would have given. So the program keeps its own
 * argv[0], and needs no option that only some loaders have. */
#pragma once

#include "store/trace/call.h"
#include "store/trace/program.h"

enum { LOADER_STUB_WORDS = 5 };

struct loader_job {
    char name[PATH_MAX]; /* as given to execve */
    char path[PATH_MAX]; /* the ELF program that this led to, as traced programs see it */
    char file[PATH_MAX]; /* and on the host */
    struct program program;
    bool maps_program;     /* since the kernel has not */
    uint64_t loader_entry; /* if so: where the loader starts, by its own header */

    /* The loader's own. */
    uint64_t base; /* added to the program's addresses */
    bool awaits_open;
    struct user_regs_struct start;
    uint64_t covered[LOADER_STUB_WORDS]; /* the code that lies under the stub */
};

/* Call when the thread has stopped in the new program. It takes over `job`. */
void loader_start(struct system_call *call, struct loader_job *job);

/* Reads into PATH_MAX bytes what /proc/PROCESS/exe should say. Returns false if the kernel knows
 * best. */
bool loader_find_program(const struct system_call *call, pid_t process, char *path);
