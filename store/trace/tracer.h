/* The tracer: a process that follows another and all its descendants with ptrace, and is handed the
 * system calls that its rules name. With the rules of path_calls.h, they see a file system that the
 * kernel knows nothing of, and that takes neither a namespace nor a privilege.
 *
 * It has one thread, so what a handler finds out about the files stays true until it returns, for
 * all the calls that it carries out itself. */
#pragma once

#include "store/trace/call.h"
#include "store/trace/mounts.h"
#include "store/util/error.h"

/* `{0}` has no rules. */
struct tracer {
    struct call_rules rules;
    struct mounts mounts;

    /* Its threads may reach nothing but the mounts. Otherwise it only adds to what they have, and a
     * call that it cannot make sense of is left to the kernel. */
    bool confining;
    struct {
        uid_t user;
        gid_t group;
    } real, seeming; /* if confining: who runs the tracer, and who seems to own their files */

    VECTOR(struct system_call *) threads;
    bool has_queue; /* of quick.h */
    int queue;
};

/* In the process that is to be traced: lets `tracer` attach, although it is no ancestor, and
 * although kiln may be running under another tracer of its own. */
void tracer_invite(pid_t tracer);

/* Whatever it traces is killed when this process ends. */
bool tracer_attach(struct tracer *tracer, pid_t process, struct error *error);

/* In the traced process, once the tracer has attached: from now on, and for good, its calls stop.
 * It gives up the right to gain privileges. */
bool tracer_submit(const struct tracer *tracer, struct error *error);

/* Serves until `process` ends, and returns its status as waitpid gives it. With 0, it serves until
 * nothing is left to trace. SIGCHLD must be blocked. */
int tracer_serve(struct tracer *tracer, pid_t process);

/* Returns when all that it traces is dead. */
void tracer_kill_all(struct tracer *tracer);

/* Whether it traces this process or thread. */
bool tracer_has(pid_t thread);

/* For a tracer that does not confine: the rule by which tracer_invite takes a process from it. */
void tracer_allow_leaving(struct tracer *tracer);

/* For quick.h: the record of a thread, and running the handler for the call in its `registers`. */
struct system_call *tracer_thread(struct tracer *tracer, pid_t thread);
void tracer_decide(struct system_call *call);

void tracer_free(struct tracer *tracer);
