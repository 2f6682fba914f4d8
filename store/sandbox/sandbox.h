/* Runs one builder where it sees its inputs and nothing else of the host. What it sees (layout.h)
 * is the same whoever runs kiln, and in either kind of sandbox: in namespaces (init.h), or, where
 * the host refuses those, under a tracer (traced/supervisor.h).
 *
 * Any number of threads may run sandboxes at once. If kiln dies, even by SIGKILL, they all end. */
#pragma once

#include "store/format/path_info.h"
#include "store/util/reporter.h"
#include "store/util/stream.h"
#include "store/view/choice.h"

#define SANDBOX_BUILD_DIRECTORY "/build"

/* In a sandbox's directory: what the builder sees as /build, and as /nix/store. */
#define SANDBOX_WORK "build"
#define SANDBOX_OUTPUTS "store"

/* Two absolute paths: one inside the sandbox, and what it stands for. */
struct sandbox_alias {
    char *path;
    char *target;
};

enum sandbox_input {
    SANDBOX_INPUT_NONE,
    SANDBOX_INPUT_INHERITED, /* kiln's own */
    SANDBOX_INPUT_TERMINAL,  /* which then takes the output too */
};

/* It borrows everything. */
struct sandbox {
    enum sandbox_choice choice;
    struct reporter *reporter; /* hears, once in a process, what the host makes the sandbox lack */

    const char *program;
    char *const *arguments;   /* ends in NULL */
    char *const *environment; /* ends in NULL */

    const char *directory;              /* physical, private, and furnished by sandbox_prepare */
    const char *store_directory;        /* physical */
    const struct strings *inputs;       /* the store paths to show, read-only */
    VECTOR(struct sandbox_alias) links; /* symbolic links to make, such as /bin/sh */
    const struct gpu_exposure *gpu;     /* NULL hides every GPU */
    const char *certificates; /* with `network`: the authorities' file, absolute, or NULL */

    bool virtual_machines; /* shows /dev/kvm */
    bool narrow;           /* a 32-bit machine, for uname */
    bool network;          /* the host's, with its name service */
    bool varied;           /* other process ids, directory order and processors than usual */
    bool shifted;          /* with `varied`: a clock that is over a year ahead */
    bool unconfined; /* no sandbox: the host as it is, with the whole store writable in its place */

    enum sandbox_input input;
    int terminal;        /* with SANDBOX_INPUT_TERMINAL: a descriptor of one that no session has */
    struct sink *output; /* for both streams; given 0 bytes when they fall silent for a while */
    uint64_t timeout;    /* seconds, or 0 */
    uint64_t silence_timeout; /* seconds, or 0 */
    int cancel;               /* a descriptor that becomes readable to stop the builder, or -1 */
};

enum sandbox_ending {
    SANDBOX_EXITED,      /* `code` is the exit status */
    SANDBOX_KILLED,      /* `code` is the signal */
    SANDBOX_NOT_STARTED, /* `code` is the errno of `execve` */
    SANDBOX_TIMED_OUT,
    SANDBOX_SILENT,
    SANDBOX_CANCELLED,
};

struct sandbox_outcome {
    enum sandbox_ending ending;
    int code;
    /* These were to be varied, but this kernel does not allow it. */
    bool usual_order;
    bool usual_clock;

    enum sandbox_kind kind;
    bool unenforced; /* traced, on a kernel without Landlock */
    int missing;     /* the namespaces that were done without, as CLONE_* flags */
    bool host_proc;  /* the builder could see the host's processes */
};

/* Furnishes an empty directory, so that neither the umask nor inherited permissions show. */
bool sandbox_prepare(int directory, struct error *error);

/* Fails only if there could be no sandbox or `output` failed. Either way, every process that the
 * builder started is dead when it returns. */
bool sandbox_run(const struct sandbox *sandbox, struct sandbox_outcome *outcome,
                 struct error *error);

/* Removes all but the outputs from a directory that sandbox_prepare furnished. */
bool sandbox_tidy(int directory, struct error *error);
