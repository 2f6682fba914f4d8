/* One system call of a traced thread, stopped before the kernel carries it out. Its handler can
 * answer it, change it, or leave it alone. An answer, or no change, costs the thread one stop; a
 * change costs two, since programs count on getting their registers back as they were. */
#pragma once

#include <limits.h>
#include <sys/types.h>
#include <sys/user.h>

#include "store/trace/rule.h"

/* What a changed call reads must lie in the caller's memory, and not below its stack pointer, where
 * Go keeps other things. So traced processes get an area for it, at an address that neither the
 * kernel nor a sanitizer uses. The first pages are the loader's. */
#define CALL_AREA 0x550000000000
enum { CALL_AREA_SIZE = 16 << 20, CALL_AREA_RESERVED = 2 * PATH_MAX };

/* The tracer keeps one for each thread. */
struct system_call {
    struct tracer *tracer;
    pid_t thread;
    pid_t process; /* 0 until call_process has looked */

    long number;           /* a handler may change this, */
    uint64_t arguments[6]; /* and these */
    void *context;         /* of the rule that chose the handler */
    long result;           /* a negative errno for a failure; `after` may change it */

    call_handler *after; /* if the handler sets it, runs when the kernel is done with the call */
    void *state;         /* for `after`; freed with the call */
    bool again;          /* the changed call is a preparation: the original follows */

    /* Takes the thread's next calls in place of the rules, and has the last word on `registers`. */
    call_handler *takeover;

    struct user_regs_struct registers; /* as the program made the call */
    bool answered;
    bool quick;            /* it came by way of quick.h, so it can be answered but not changed */
    bool gives_descriptor; /* if so: `result` is the tracer's own, and is to be handed over */
    bool diverted;         /* the last call came that way, and is to come again by ptrace */
    bool broken_off;       /* the last call was in the kernel's hands when a signal came */
    bool leaving;          /* the thread is to be traced no longer */
    bool entered;          /* it has stopped on the way into the kernel */
    bool awaited;          /* the thread stops again when the call returns */
    bool needs_area;       /* call_lend found none in this process */
    size_t loan_start;     /* the part of the area that this call holds */
    size_t loan_next;
    size_t loan_end;
};

/* The kernel does not get the call, which returns this. */
void call_answer(struct system_call *call, long result);

/* An argument as the program gave it. */
uint64_t call_original(const struct system_call *call, unsigned index);

bool call_read(const struct system_call *call, uint64_t address, void *data, size_t size);
bool call_write(const struct system_call *call, uint64_t address, const void *data, size_t size);

/* Reads a string into PATH_MAX bytes. Returns 0 or a negative errno. */
int call_read_path(const struct system_call *call, uint64_t address, char *path);

/* Reads or writes whole words, even where the program itself may not. */
bool call_peek(const struct system_call *call, uint64_t address, uint64_t *words, size_t count);
bool call_poke(const struct system_call *call, uint64_t address, const uint64_t *words,
               size_t count);

/* Copies data to the caller's memory for the time of the call, and returns its address there. After
 * 0, the handler must give up: the call either fails or comes again. */
uint64_t call_lend(struct system_call *call, const void *data, size_t size);

/* The process to which the thread belongs. */
pid_t call_process(struct system_call *call);

/* A system call of the tracer's own, which returns a negative errno for a failure. If kiln itself
 * runs in a traced view, the call does not stop there. */
long call_directly(long number, uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e);
#define ADDRESS(pointer) ((uint64_t)(uintptr_t)(pointer))

/* readlink into PATH_MAX bytes, with a NUL at the end. Returns the length or a negative errno. */
long call_read_link(const char *file, char *target);

/* "/proc/THREAD/fd/N", or for AT_FDCWD "/proc/THREAD/cwd". */
struct descriptor_link {
    char text[48];
};
struct descriptor_link call_descriptor_link(const struct system_call *call, int descriptor);

/* For the tracer: takes up a call that has just stopped, makes `registers` say what the handler has
 * decided, and forgets the call. call_prepare returns whether that is anything new. */
void call_begin(struct system_call *call);
bool call_prepare(struct system_call *call, struct user_regs_struct *registers);
void call_end(struct system_call *call);
