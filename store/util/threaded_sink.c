#include "store/util/threaded_sink.h"

#include "store/util/thread.h"

enum {
    THREAD_THRESHOLD = 4 << 20, /* bytes that pass before a thread pays */
    SLOT_SIZE = 512 << 10,
    SLOT_COUNT = 8,
};

/* A ring of slots: the writer fills slot `filled`, and the thread empties those before it. */
struct threaded_sink {
    struct sink sink;
    struct sink *output;
    uint64_t passed; /* bytes, before the thread started */
    bool running;
    pthread_t thread;
    struct buffer slots[SLOT_COUNT];

    pthread_mutex_t mutex; /* guards the rest */
    pthread_cond_t changed;
    size_t filled;
    size_t emptied;
    bool ended;
    struct error failure;
};

static void *empty_slots(void *argument)
{
    struct threaded_sink *threaded = argument;
    WITH_MUTEX(&threaded->mutex);
    while (!threaded->failure.message &&
           !(threaded->ended && threaded->emptied == threaded->filled)) {
        if (threaded->emptied == threaded->filled) {
            pthread_cond_wait(&threaded->changed, &threaded->mutex);
            continue;
        }
        struct buffer *slot = &threaded->slots[threaded->emptied % SLOT_COUNT];
        struct error failure = {0};
        pthread_mutex_unlock(&threaded->mutex);
        sink_write(threaded->output, buffer_text(slot), slot->length, &failure);
        buffer_truncate(slot, 0);
        pthread_mutex_lock(&threaded->mutex);
        threaded->failure = failure;
        threaded->emptied++;
        pthread_cond_signal(&threaded->changed);
    }
    return NULL;
}

static bool hand_over(struct threaded_sink *threaded, bool last, struct error *error)
{
    WITH_MUTEX(&threaded->mutex);
    threaded->filled++;
    threaded->ended = last;
    pthread_cond_signal(&threaded->changed);
    while (!threaded->failure.message &&
           threaded->filled - threaded->emptied > (last ? 0 : SLOT_COUNT - 1))
        pthread_cond_wait(&threaded->changed, &threaded->mutex);
    if (!threaded->failure.message)
        return true;
    error_set(error, "%s", threaded->failure.message);
    error->system_code = threaded->failure.system_code;
    return false;
}

static bool threaded_sink_write(struct sink *sink, const void *data, size_t length,
                                struct error *error)
{
    struct threaded_sink *threaded = CONTAINER_OF(sink, struct threaded_sink, sink);
    if (threaded->passed < THREAD_THRESHOLD) {
        threaded->passed += length;
        return sink_write(threaded->output, data, length, error);
    }
    if (!threaded->running && !thread_start(&threaded->thread, empty_slots, threaded, error))
        return false;
    threaded->running = true;
    struct buffer *slot = &threaded->slots[threaded->filled % SLOT_COUNT];
    buffer_append(slot, data, length);
    return slot->length < SLOT_SIZE || hand_over(threaded, false, error);
}

struct threaded_sink *threaded_sink_new(struct sink *output)
{
    struct threaded_sink *threaded = NEW(struct threaded_sink);
    *threaded = (struct threaded_sink){
        .sink = {threaded_sink_write},
        .output = output,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    return threaded;
}

struct sink *threaded_sink_input(struct threaded_sink *threaded)
{
    return &threaded->sink;
}

bool threaded_sink_finish(struct threaded_sink *threaded, struct error *error)
{
    if (!TAKE(threaded->running))
        return true;
    bool finished = hand_over(threaded, true, error);
    pthread_join(threaded->thread, NULL);
    return finished;
}

void threaded_sink_free(struct threaded_sink **threaded)
{
    AUTO_FREE struct threaded_sink *freed = TAKE(*threaded);
    if (!freed)
        return;
    AUTO_ERROR ignored = {0};
    threaded_sink_finish(freed, &ignored);
    for (size_t i = 0; i < SLOT_COUNT; i++)
        buffer_free(&freed->slots[i]);
    error_clear(&freed->failure);
}
