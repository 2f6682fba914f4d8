#include "store/util/thread.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/param.h>

#include "store/util/interrupt.h"

void mutex_release(pthread_mutex_t **held)
{
    pthread_mutex_unlock(*held);
}

unsigned thread_processor_count(void)
{
    cpu_set_t sets[8]; /* room for the kernel's maximum of 8,192 */
    if (sched_getaffinity(0, sizeof sets, sets) != 0)
        return 1;
    return (unsigned)CPU_COUNT_S(sizeof sets, sets);
}

bool thread_start(pthread_t *thread, void *(*run)(void *), void *argument, struct error *error)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int code = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = code;
    return code == 0 || error_system(error, "cannot start a thread");
}

struct parallel_run {
    parallel_task *task;
    void *context;
    size_t count;
    atomic_size_t next;
    atomic_bool failed;
    struct interrupt_scope scope;
    struct error *error; /* written only by the thread that sets `failed` */
};

static void *take_tasks(void *argument)
{
    struct parallel_run *run = argument;
    interrupt_join(&run->scope);
    for (size_t index; !run->failed && (index = run->next++) < run->count;) {
        AUTO_ERROR error = {0};
        if (interrupt_check(&error) && run->task(run->context, index, &error))
            continue;
        if (!atomic_exchange(&run->failed, true))
            error_move(run->error, &error);
        run->scope.reason = STOP_CANCELLED;
    }
    return NULL;
}

bool parallel_each(size_t count, unsigned width, parallel_task *task, void *context,
                   struct error *error)
{
    struct parallel_run run = {.task = task, .context = context, .count = count, .error = error};
    WITH_INTERRUPT_SCOPE(&run.scope);
    size_t wanted = MIN(count, width);
    AUTO_FREE pthread_t *threads = memory_zeroed(wanted, sizeof(pthread_t));

    /* A thread that cannot start only narrows the run. */
    AUTO_ERROR refusal = {0};
    size_t started = 0;
    while (started + 1 < wanted && thread_start(&threads[started], take_tasks, &run, &refusal))
        started++;
    take_tasks(&run);
    while (started > 0)
        pthread_join(threads[--started], NULL);
    return !run.failed;
}
