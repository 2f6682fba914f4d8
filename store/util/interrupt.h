/* Requests to stop: Ctrl-C, SIGTERM and SIGHUP for the whole process, and for one piece of work a
 * deadline or the failure of another.
 *
 * Until interrupt_catch is called the signals end the process at once, which suits evaluation. Work
 * that has something to wind up catches them and polls. A second signal always ends the process. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "store/util/error.h"

/* No wait may go longer without calling interrupt_check, since only a signal wakes it. */
enum { INTERRUPT_POLL_MS = 100 };

void interrupt_catch(void);

/* Undoes interrupt_catch. */
void interrupt_release(void);

/* The signal that arrived, or 0. */
int interrupt_signal(void);

/* Fails once the calling thread's work should stop, for any reason. It is cheap. */
bool interrupt_check(struct error *error);

/* The same as a question: after a failure, whether there is no point in trying another way. */
bool interrupt_is_requested(void);

/* Like interrupt_check, for a wait that last made progress at that clock_milliseconds. */
bool interrupt_check_silence(int64_t heard_at, struct error *error);

/* Becomes readable, and stays so, when a signal arrives; -1 before interrupt_catch. For `poll`. */
int interrupt_descriptor(void);

enum stop_reason { STOP_NONE, STOP_CANCELLED, STOP_TIMED_OUT, STOP_SILENT };

/* More reasons to stop, for the threads that have entered it. Scopes nest. `{0}` adds none. */
struct interrupt_scope {
    const int *cancel;        /* a descriptor that becomes readable to stop the work, or NULL */
    uint64_t timeout;         /* seconds from interrupt_enter; 0 for none */
    uint64_t silence_timeout; /* seconds of waiting without progress; 0 for none */
    bool shielded;            /* for winding up: signals and outer scopes do not count */
    _Atomic enum stop_reason reason; /* any thread may set it */

    struct interrupt_scope *outer;
    int64_t entered_at;
    _Atomic int64_t looked_at; /* at `cancel` */
};

/* Returns its argument. */
struct interrupt_scope *interrupt_enter(struct interrupt_scope *scope);
void interrupt_leave(struct interrupt_scope **entered);

/* Puts the calling thread in the scope to the end of the block. */
#define WITH_INTERRUPT_SCOPE(scope) \
    CLEANUP(interrupt_leave)        \
    __attribute__((unused)) struct interrupt_scope *entered_scope = interrupt_enter(scope)

/* Makes a new thread share a scope that its starter has entered, and stays in until it ends. */
void interrupt_join(struct interrupt_scope *scope);
