#include "store/util/frame_pool.h"

#include <stdlib.h>
#include <sys/param.h>

#include "store/util/thread.h"

/* Frame N uses slot N % width. */
struct slot {
    struct frame_pool *pool;
    bool has_thread;
    pthread_t thread;
    pthread_cond_t wake; /* for its thread, and for the caller of frame_pool_finish */
    bool busy;           /* its thread owns what follows */
    size_t number;
    frame_task *task;
    struct buffer input;
    struct buffer output;
};

struct frame_pool {
    struct sink sink;
    struct frame_pool_options options;
    size_t submitted;

    pthread_mutex_t mutex; /* guards the rest, and each slot's `busy` */
    pthread_cond_t slot_freed;
    size_t turns[FRAME_STAGE_LIMIT]; /* the frame that each stage takes next */
    bool stopped;
    struct error failure;
    struct slot slots[];
};

static struct slot *slot_of(struct frame_pool *pool, size_t number)
{
    return &pool->slots[number % pool->options.width];
}

/* The mutex is held. */
static void stop(struct frame_pool *pool)
{
    pool->stopped = true;
    pthread_cond_signal(&pool->slot_freed);
    for (size_t i = 0; i < pool->options.width; i++)
        pthread_cond_broadcast(&pool->slots[i].wake);
}

static bool await_turn(struct slot *slot, size_t stage)
{
    struct frame_pool *pool = slot->pool;
    WITH_MUTEX(&pool->mutex);
    while (!pool->stopped && pool->turns[stage] != slot->number)
        pthread_cond_wait(&slot->wake, &pool->mutex);
    return !pool->stopped;
}

static void pass_turn(struct frame_pool *pool, size_t stage)
{
    WITH_MUTEX(&pool->mutex);
    pthread_cond_broadcast(&slot_of(pool, ++pool->turns[stage])->wake);
}

static void run_frame(struct slot *slot)
{
    struct frame_pool *pool = slot->pool;
    const struct frame_pool_options *options = &pool->options;
    AUTO_ERROR error = {0};
    bool going = !slot->task ||
                 slot->task(options->context, buffer_slice(&slot->input), &slot->output, &error);
    struct slice result = buffer_slice(slot->task ? &slot->output : &slot->input);
    for (size_t i = 0; going && i < FRAME_STAGE_LIMIT && options->stages[i]; i++) {
        going = await_turn(slot, i) &&
                sink_write(options->stages[i], result.data, result.length, &error);
        if (going)
            pass_turn(pool, i);
    }
    buffer_truncate(&slot->input, 0);
    buffer_truncate(&slot->output, 0);

    WITH_MUTEX(&pool->mutex);
    if (!going && !pool->stopped) {
        error_move(&pool->failure, &error);
        stop(pool);
    }
    slot->busy = false;
    pthread_cond_signal(&pool->slot_freed);
}

static bool await_frame(struct slot *slot)
{
    WITH_MUTEX(&slot->pool->mutex);
    while (!slot->busy && !slot->pool->stopped)
        pthread_cond_wait(&slot->wake, &slot->pool->mutex);
    return slot->busy;
}

static void *serve_slot(void *slot)
{
    while (await_frame(slot))
        run_frame(slot);
    return NULL;
}

static bool await_slot(struct slot *slot, struct error *error)
{
    struct frame_pool *pool = slot->pool;
    WITH_MUTEX(&pool->mutex);
    while (slot->busy)
        pthread_cond_wait(&pool->slot_freed, &pool->mutex);
    if (!pool->stopped)
        return true;
    error_set(error, "%s", pool->failure.message);
    error->system_code = pool->failure.system_code;
    return false;
}

static struct slot *take_slot(struct frame_pool *pool, frame_task *task)
{
    struct slot *slot = slot_of(pool, pool->submitted);
    slot->number = pool->submitted++;
    slot->task = task;
    return slot;
}

struct buffer *frame_pool_input(struct frame_pool *pool)
{
    return &slot_of(pool, pool->submitted)->input;
}

bool frame_pool_submit(struct frame_pool *pool, frame_task *task, struct error *error)
{
    if (frame_pool_input(pool)->length == 0)
        return true;
    struct slot *slot = take_slot(pool, task);
    if (!slot->has_thread &&
        !(slot->has_thread = thread_start(&slot->thread, serve_slot, slot, error)))
        return false;
    pthread_mutex_lock(&pool->mutex);
    slot->busy = !pool->stopped;
    pthread_cond_signal(&slot->wake);
    pthread_mutex_unlock(&pool->mutex);
    return await_slot(slot_of(pool, pool->submitted), error);
}

static bool cut_frames(struct sink *sink, const void *data, size_t length, struct error *error)
{
    struct frame_pool *pool = CONTAINER_OF(sink, struct frame_pool, sink);
    size_t size = pool->options.frame_size;
    for (size_t done = 0, taken; done < length; done += taken) {
        struct buffer *input = frame_pool_input(pool);
        taken = MIN(length - done, size - input->length);
        if (pool->submitted)
            buffer_reserve(input, size - input->length);
        buffer_append(input, (const char *)data + done, taken);
        if (input->length == size && !frame_pool_submit(pool, pool->options.task, error))
            return false;
    }
    return true;
}

struct frame_pool *frame_pool_new(struct frame_pool_options options)
{
    struct frame_pool *pool = memory_zeroed(1, sizeof *pool + options.width * sizeof(struct slot));
    pool->sink.write = cut_frames;
    pool->options = options;
    pthread_mutex_init(&pool->mutex, NULL);
    pthread_cond_init(&pool->slot_freed, NULL);
    for (size_t i = 0; i < options.width; i++)
        pool->slots[i] = (struct slot){pool, .wake = PTHREAD_COND_INITIALIZER};
    return pool;
}

struct sink *frame_pool_sink(struct frame_pool *pool)
{
    return &pool->sink;
}

bool frame_pool_finish(struct frame_pool *pool, struct error *error)
{
    if (frame_pool_input(pool)->length)
        run_frame(take_slot(pool, pool->options.task));
    for (size_t i = 0; i < pool->options.width; i++)
        if (!await_slot(&pool->slots[i], error))
            return false;
    return true;
}

void frame_pool_free(struct frame_pool **pool)
{
    AUTO_FREE struct frame_pool *freed = TAKE(*pool);
    if (!freed)
        return;
    pthread_mutex_lock(&freed->mutex);
    stop(freed);
    pthread_mutex_unlock(&freed->mutex);
    for (size_t i = 0; i < freed->options.width; i++)
        if (freed->slots[i].has_thread)
            pthread_join(freed->slots[i].thread, NULL);
    for (size_t i = 0; i < freed->options.width; i++) {
        buffer_free(&freed->slots[i].input);
        buffer_free(&freed->slots[i].output);
    }
    error_clear(&freed->failure);
}
