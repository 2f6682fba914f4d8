/* The little that kiln needs on top of pthreads. Threads never touch the language's heap. */
#pragma once

#include <pthread.h>

#include "store/util/error.h"

void mutex_release(pthread_mutex_t **held);

static inline pthread_mutex_t *mutex_acquire(pthread_mutex_t *mutex)
{
    pthread_mutex_lock(mutex);
    return mutex;
}

/* Holds the mutex to the end of the scope. */
#define WITH_MUTEX(mutex)  \
    CLEANUP(mutex_release) \
    __attribute__((unused)) pthread_mutex_t *held_mutex = mutex_acquire(mutex)

/* The processors that this process may run on. */
unsigned thread_processor_count(void);

/* The new thread has signals blocked, so that they reach the main one. */
bool thread_start(pthread_t *thread, void *(*run)(void *), void *argument, struct error *error);

typedef bool parallel_task(void *context, size_t index, struct error *error);

/* Runs `task` for each index below `count`, starting them in order, on up to `width` threads, of
 * which the caller's is one. After a failure or an interrupt it starts no more, interrupts
 * those that run, and reports the first error. */
bool parallel_each(size_t count, unsigned width, parallel_task *task, void *context,
                   struct error *error);
