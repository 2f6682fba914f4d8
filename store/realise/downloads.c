#include "store/realise/downloads.h"

#include <sys/eventfd.h>

#include "store/cache/substituter.h"
#include "store/util/interrupt.h"
#include "store/util/thread.h"

typedef VECTOR(struct build_job *) job_list;

struct downloads {
    const struct build_context *context;
    const struct strings *paths;
    job_list *users; /* for each of those, the jobs that still wait for it */
    int news;
    int cancel;
    pthread_t thread;
    struct strings failed;
    struct error error;

    pthread_mutex_t mutex; /* guards the rest, and `users` */
    job_list relieved;     /* a job for each obstacle that has gone */
    bool ended;
};

static int compare_paths(const void *path, const void *item)
{
    return strcmp(path, *(char *const *)item);
}

static job_list *users_of(const struct downloads *downloads, const char *path)
{
    const struct strings *paths = downloads->paths;
    char **found = bsearch(path, paths->items, paths->count, sizeof *paths->items, compare_paths);
    return found ? &downloads->users[found - paths->items] : NULL;
}

static void note_arrival(void *context, const char *path)
{
    struct downloads *downloads = context;
    WITH_MUTEX(&downloads->mutex);
    job_list *users = users_of(downloads, path);
    if (!users || users->count == 0)
        return;
    VECTOR_EACH (job, users)
        VECTOR_PUSH(&downloads->relieved, *job);
    users->count = 0;
    eventfd_write(downloads->news, 1);
}

static void *fetch(void *argument)
{
    struct downloads *downloads = argument;
    struct interrupt_scope scope = {.cancel = &downloads->cancel};
    WITH_INTERRUPT_SCOPE(&scope);
    struct substitution_options options = {downloads->context->settings->max_substitution_jobs,
                                           .arrived = note_arrival, .context = downloads};
    /* Another process may have brought some, of which there was no word. */
    if (substituter_fetch(downloads->context->substituter, downloads->paths, options,
                          &downloads->failed, &downloads->error)) {
        VECTOR_EACH (path, downloads->paths)
            if (!strings_set_has(&downloads->failed, *path))
                note_arrival(downloads, *path);
    }
    WITH_MUTEX(&downloads->mutex);
    downloads->ended = true;
    eventfd_write(downloads->news, 1);
    return NULL;
}

static void downloads_free(struct downloads *downloads)
{
    for (size_t i = 0; i < downloads->paths->count; i++)
        free(downloads->users[i].items);
    free(downloads->users);
    free(downloads->relieved.items);
    strings_free(&downloads->failed);
    error_clear(&downloads->error);
    free(downloads);
}

bool downloads_start(const struct build_context *context, struct build_plan *plan, int news,
                     int cancel, struct downloads **started, struct error *error)
{
    struct downloads *downloads = NEW(struct downloads);
    *downloads = (struct downloads){context,
                                    &plan->substitutes,
                                    memory_zeroed(plan->substitutes.count, sizeof(job_list)),
                                    news,
                                    cancel,
                                    .mutex = PTHREAD_MUTEX_INITIALIZER};
    VECTOR_EACH (job, &plan->jobs) {
        VECTOR_EACH (input, &(*job)->inputs) {
            job_list *users = users_of(downloads, *input);
            if (!users)
                continue;
            VECTOR_PUSH(users, *job);
            (*job)->obstacles++;
        }
    }
    if (!thread_start(&downloads->thread, fetch, downloads, error)) {
        downloads_free(downloads);
        return false;
    }
    *started = downloads;
    return true;
}

bool downloads_collect(struct downloads *downloads, void (*ready)(void *, struct build_job *),
                       void *data)
{
    WITH_MUTEX(&downloads->mutex);
    VECTOR_EACH (job, &downloads->relieved)
        if (--(*job)->obstacles == 0)
            ready(data, *job);
    downloads->relieved.count = 0;
    return !downloads->ended;
}

bool downloads_finish(struct downloads **finished, bool *complete, struct error *error)
{
    struct downloads *downloads = TAKE(*finished);
    pthread_join(downloads->thread, NULL);
    *complete = downloads->failed.count == 0;
    bool succeeded = !downloads->error.message || error_move(error, &downloads->error);
    downloads_free(downloads);
    return succeeded;
}
