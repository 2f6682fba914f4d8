/* Worker threads run builds; the calling thread commits them. While it waits for the disk, more
 * builds finish, and the next commit takes them all, so that syncing holds up no builder. */
#include "store/realise/scheduler.h"

#include <inttypes.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/param.h>

#include "store/realise/build_run.h"
#include "store/realise/builtin_table.h"
#include "store/realise/downloads.h"
#include "store/realise/system_features.h"
#include "store/util/clock.h"
#include "store/util/file.h"
#include "store/util/interrupt.h"
#include "store/util/thread.h"

/* Jobs that are ready to run, as a binary heap: the longest chain first, then by name. */

/* `{0}` is empty. */
struct queue {
    struct build_job **items;
    size_t count;
    size_t capacity;
};

static bool precedes(const struct build_job *a, const struct build_job *b)
{
    if (a->chain != b->chain)
        return a->chain > b->chain;
    return strcmp(a->attrs.derivation.name, b->attrs.derivation.name) < 0;
}

static void queue_add(struct queue *queue, struct build_job *job)
{
    VECTOR_PUSH(queue, job);
    size_t at = queue->count - 1;
    for (; at > 0 && precedes(job, queue->items[(at - 1) / 2]); at = (at - 1) / 2)
        queue->items[at] = queue->items[(at - 1) / 2];
    queue->items[at] = job;
}

/* It must not be empty. */
static struct build_job *queue_take(struct queue *queue)
{
    struct build_job *first = queue->items[0];
    struct build_job *last = queue->items[--queue->count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < queue->count; at = child) {
        if (child + 1 < queue->count && precedes(queue->items[child + 1], queue->items[child]))
            child++;
        if (!precedes(queue->items[child], last))
            break;
        queue->items[at] = queue->items[child];
    }
    queue->items[at] = last;
    return first;
}

enum {
    RETRY_MILLISECONDS = 50, /* for a job that another process holds */
    BACKLOG_LIMIT = 64,      /* runs that await a commit, each with open descriptors */
};

enum lane_kind { LANE_BUILD, LANE_DOWNLOAD, LANE_COUNT };

/* Jobs that compete for one resource, and the threads that run them. */
struct lane {
    struct scheduler *scheduler;
    unsigned width;
    struct queue ready;
    unsigned busy;
    VECTOR(pthread_t) workers;
    pthread_cond_t wake;
};

typedef VECTOR(struct build_run *) run_list;

struct scheduler {
    const struct build_context *context;
    int cancel;   /* an eventfd that stops every builder */
    int finished; /* an eventfd that wakes the calling thread */

    pthread_mutex_t mutex; /* guards the lanes, `backlog` and `closing` */
    struct lane lanes[LANE_COUNT];
    run_list backlog;
    bool closing; /* start nothing more */

    /* Only the calling thread uses the rest. */
    VECTOR(struct build_job *) contended; /* being built by another process */
    int64_t retry_time;
    struct map awaited; /* contended jobs, to the clock_milliseconds at which they first were */
    struct downloads *downloads; /* while they last */
    bool all_fetched;
    size_t succeeded;
    struct strings failed; /* names */
    struct error failure;  /* that ends the run, or that holds the status if it keeps going */
};

static void *work(void *argument)
{
    struct lane *lane = argument;
    struct scheduler *scheduler = lane->scheduler;
    WITH_MUTEX(&scheduler->mutex);
    while (!scheduler->closing) {
        if (lane->ready.count == 0 || scheduler->backlog.count >= BACKLOG_LIMIT) {
            pthread_cond_wait(&lane->wake, &scheduler->mutex);
            continue;
        }
        struct build_job *job = queue_take(&lane->ready);
        lane->busy++;
        pthread_mutex_unlock(&scheduler->mutex);
        struct build_run *run = build_run_start(scheduler->context, job, scheduler->cancel);
        pthread_mutex_lock(&scheduler->mutex);
        lane->busy--;
        VECTOR_PUSH(&scheduler->backlog, run);
        if (run->state == BUILD_RUN_FAILED && !scheduler->context->settings->keep_going)
            scheduler->closing = true;
        eventfd_write(scheduler->finished, 1);
    }
    return NULL;
}

static void close_lanes(struct scheduler *scheduler)
{
    WITH_MUTEX(&scheduler->mutex);
    scheduler->closing = true;
    eventfd_write(scheduler->cancel, 1);
    for (size_t i = 0; i < LANE_COUNT; i++)
        pthread_cond_broadcast(&scheduler->lanes[i].wake);
}

/* Ends the run with this error, unless an earlier one did. */
static void abandon(struct scheduler *scheduler, struct error *error)
{
    if (!scheduler->failure.message)
        error_move(&scheduler->failure, error);
    close_lanes(scheduler);
}

static void fail(struct scheduler *scheduler, const struct build_job *job, struct error *error)
{
    if (!scheduler->context->settings->keep_going) {
        abandon(scheduler, error);
        return;
    }
    report_error(scheduler->context->reporter, REPORT_ERROR, error);
    strings_add(&scheduler->failed, job->attrs.derivation.name);
    scheduler->failure.exit_status |= error->exit_status;
}

static void enqueue(struct scheduler *scheduler, struct build_job *job)
{
    const struct builtin_builder *builtin = builtin_find(job->attrs.derivation.builder);
    struct lane *lane =
        &scheduler->lanes[builtin && builtin->downloads ? LANE_DOWNLOAD : LANE_BUILD];
    WITH_MUTEX(&scheduler->mutex);
    queue_add(&lane->ready, job);
}

/* Sets workers on what is ready. Returns whether anything is left to wait for. */
static bool dispatch(struct scheduler *scheduler)
{
    WITH_MUTEX(&scheduler->mutex);
    bool active = scheduler->backlog.count || (scheduler->contended.count && !scheduler->closing);
    for (struct lane *lane = scheduler->lanes; lane < scheduler->lanes + LANE_COUNT; lane++) {
        size_t load = lane->busy + (scheduler->closing ? 0 : lane->ready.count);
        while (lane->workers.count < MIN(load, lane->width)) {
            AUTO_ERROR refusal = {0};
            pthread_t worker;
            if (thread_start(&worker, work, lane, &refusal)) {
                VECTOR_PUSH(&lane->workers, worker);
            } else if (lane->workers.count) {
                lane->width = lane->workers.count;
            } else {
                error_move(&scheduler->failure, &refusal);
                scheduler->closing = true;
                load = 0;
            }
        }
        if (lane->ready.count)
            pthread_cond_broadcast(&lane->wake);
        active |= load > 0;
    }
    return active;
}

/* The other process may be stopped, or may have no limit of its own. */
static void await_other_process(struct scheduler *scheduler, struct build_job *job)
{
    struct map_entry *entry = map_insert(&scheduler->awaited, slice_of(job->attrs.path));
    if (!entry->value) {
        *(int64_t *)(entry->value = NEW(int64_t)) = clock_milliseconds();
        report(scheduler->context->reporter, REPORT_NOTICE,
               "waiting for another process to build '%s'", job->attrs.path);
    }
    uint64_t timeout = scheduler->context->settings->timeout;
    if (!timeout || (uint64_t)(clock_milliseconds() - *(int64_t *)entry->value) / 1000 < timeout) {
        VECTOR_PUSH(&scheduler->contended, job);
        return;
    }
    AUTO_ERROR error = {0};
    error_set(&error, "timed out after %" PRIu64 " s of waiting for another process to build '%s'",
              timeout, job->attrs.path);
    build_failure(&error, BUILD_TIMED_OUT);
    fail(scheduler, job, &error);
}

static void settle(struct scheduler *scheduler, struct build_run *run)
{
    struct build_job *job = run->job;
    switch (run->state) {
    case BUILD_RUN_CONTENDED: await_other_process(scheduler, job); break;
    case BUILD_RUN_SUCCEEDED:
        scheduler->succeeded++;
        VECTOR_EACH (dependent, &job->dependents)
            if (--(*dependent)->obstacles == 0)
                enqueue(scheduler, *dependent);
        break;
    case BUILD_RUN_FAILED: fail(scheduler, job, &run->error); break;
    case BUILD_RUN_BUILT:
    case BUILD_RUN_CANCELLED: break;
    }
}

static void clear_backlog(struct scheduler *scheduler)
{
    pthread_mutex_lock(&scheduler->mutex);
    AUTO_FREE run_list runs = TAKE(scheduler->backlog);
    pthread_mutex_unlock(&scheduler->mutex);

    build_runs_commit(scheduler->context, runs.items, runs.count);
    VECTOR_EACH (run, &runs)
        settle(scheduler, *run);
    /* Dependents can start while the build directories are removed. */
    dispatch(scheduler);
    VECTOR_EACH (run, &runs)
        build_run_free(*run);
}

static void enqueue_ready(void *scheduler, struct build_job *job)
{
    enqueue(scheduler, job);
}

static void collect_downloads(struct scheduler *scheduler)
{
    AUTO_ERROR error = {0};
    if (scheduler->downloads &&
        !downloads_collect(scheduler->downloads, enqueue_ready, scheduler) &&
        !downloads_finish(&scheduler->downloads, &scheduler->all_fetched, &error))
        abandon(scheduler, &error);
}

static void await_news(struct scheduler *scheduler)
{
    struct pollfd watched[] = {
        {scheduler->finished, POLLIN, 0},
        {scheduler->failure.message ? -1 : interrupt_descriptor(), POLLIN, 0},
    };
    poll(watched, ARRAY_LENGTH(watched), scheduler->contended.count ? RETRY_MILLISECONDS : -1);
    eventfd_t ignored;
    eventfd_read(scheduler->finished, &ignored);

    AUTO_ERROR interruption = {0};
    if (!interrupt_check(&interruption))
        abandon(scheduler, &interruption);
    if (clock_milliseconds() >= scheduler->retry_time) {
        while (scheduler->contended.count)
            enqueue(scheduler, scheduler->contended.items[--scheduler->contended.count]);
        scheduler->retry_time = clock_milliseconds() + RETRY_MILLISECONDS;
    }
}

/* What this machine cannot build fails at once, rather than after all of its inputs are built. */
static void admit(struct scheduler *scheduler, struct build_job *job)
{
    AUTO_ERROR error = {0};
    if (!system_features_check(scheduler->context->settings, &job->attrs, &error)) {
        job->obstacles++;
        fail(scheduler, job, &error);
    } else if (job->obstacles == 0)
        enqueue(scheduler, job);
}

static bool conclude(struct scheduler *scheduler, const struct build_plan *plan,
                     struct error *error)
{
    if (scheduler->failure.message)
        return error_move(error, &scheduler->failure);
    if (scheduler->failed.count == 0)
        return true;
    size_t skipped = plan->jobs.count - scheduler->succeeded - scheduler->failed.count;
    AUTO_FREE char *names = strings_join(&scheduler->failed, ", ");
    error_set(error, "%zu of %zu builds failed: %s", scheduler->failed.count, plan->jobs.count,
              names);
    if (skipped)
        error_set(error, "%s; %zu more could not start without them", error->message, skipped);
    return build_failure(error, scheduler->failure.exit_status);
}

static void scheduler_free(struct scheduler *scheduler)
{
    close_lanes(scheduler);
    for (struct lane *lane = scheduler->lanes; lane < scheduler->lanes + LANE_COUNT; lane++) {
        VECTOR_EACH (worker, &lane->workers)
            pthread_join(*worker, NULL);
        free(lane->workers.items);
        free(lane->ready.items);
    }
    file_close(&scheduler->cancel);
    file_close(&scheduler->finished);
    free(scheduler->contended.items);
    VECTOR_EACH (entry, &scheduler->awaited)
        free(entry->value);
    map_free(&scheduler->awaited);
    strings_free(&scheduler->failed);
}

bool scheduler_run(const struct build_context *context, struct build_plan *plan, bool *all_fetched,
                   struct error *error)
{
    *all_fetched = true;
    if (plan->jobs.count == 0)
        return true;
    const struct build_settings *settings = context->settings;
    CLEANUP(scheduler_free)
    struct scheduler scheduler = {
        .context = context,
        .cancel = eventfd(0, EFD_CLOEXEC),
        .finished = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .all_fetched = true,
    };
    const unsigned widths[] = {
        [LANE_BUILD] = settings->max_jobs, [LANE_DOWNLOAD] = settings->max_substitution_jobs};
    for (size_t i = 0; i < LANE_COUNT; i++)
        scheduler.lanes[i] =
            (struct lane){&scheduler, MAX(widths[i], 1), .wake = PTHREAD_COND_INITIALIZER};
    if (scheduler.cancel < 0 || scheduler.finished < 0)
        return error_system(error, "cannot start the scheduler");

    if (plan->substitutes.count && !downloads_start(context, plan, scheduler.finished,
                                                    scheduler.cancel, &scheduler.downloads, error))
        return false;
    report_expect(context->reporter, ACTIVITY_BUILD, (int64_t)plan->jobs.count);
    VECTOR_EACH (job, &plan->jobs)
        admit(&scheduler, *job);
    while (dispatch(&scheduler) || scheduler.downloads) {
        await_news(&scheduler);
        clear_backlog(&scheduler);
        collect_downloads(&scheduler);
    }
    *all_fetched = scheduler.all_fetched;
    if (!*all_fetched)
        report_expect(context->reporter, ACTIVITY_BUILD,
                      (int64_t)(scheduler.succeeded - plan->jobs.count));
    return conclude(&scheduler, plan, error);
}
