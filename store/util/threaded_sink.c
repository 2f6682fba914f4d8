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
    struct threaded_sink *relay = argument;
    WITH_MUTEX(&relay->mutex);
    while (!relay->failure.message && !(relay->ended && relay->emptied == relay->filled)) {
        if (relay->emptied == relay->filled) {
            pthread_cond_wait(&relay->changed, &relay->mutex);
            continue;
        }
        struct buffer *slot = &relay->slots[relay->emptied % SLOT_COUNT];
        struct error failure = {0};
        pthread_mutex_unlock(&relay->mutex);
        sink_write(relay->output, buffer_text(slot), slot->length, &failure);
        buffer_truncate(slot, 0);
        pthread_mutex_lock(&relay->mutex);
        relay->failure = failure;
        relay->emptied++;
        pthread_cond_signal(&relay->changed);
    }
    return NULL;
}

static bool hand_over(struct threaded_sink *relay, bool last, struct error *error)
{
    WITH_MUTEX(&relay->mutex);
    relay->filled++;
    relay->ended = last;
    pthread_cond_signal(&relay->changed);
    while (!relay->failure.message && relay->filled - relay->emptied > (last ? 0 : SLOT_COUNT - 1))
        pthread_cond_wait(&relay->changed, &relay->mutex);
    if (!relay->failure.message)
        return true;
    error_set(error, "%s", relay->failure.message);
    error->system_code = relay->failure.system_code;
    return false;
}

static bool threaded_sink_write(struct sink *sink, const void *data, size_t length,
                                struct error *error)
{
    struct threaded_sink *relay = CONTAINER_OF(sink, struct threaded_sink, sink);
    if (relay->passed < THREAD_THRESHOLD) {
        relay->passed += length;
        return sink_write(relay->output, data, length, error);
    }
    if (!relay->running && !thread_start(&relay->thread, empty_slots, relay, error))
        return false;
    relay->running = true;
    struct buffer *slot = &relay->slots[relay->filled % SLOT_COUNT];
    buffer_append(slot, data, length);
    return slot->length < SLOT_SIZE || hand_over(relay, false, error);
}

struct threaded_sink *threaded_sink_new(struct sink *output)
{
    struct threaded_sink *relay = NEW(struct threaded_sink);
    *relay = (struct threaded_sink){
        .sink = {threaded_sink_write},
        .output = output,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    return relay;
}

struct sink *threaded_sink_input(struct threaded_sink *relay)
{
    return &relay->sink;
}

bool threaded_sink_finish(struct threaded_sink *relay, struct error *error)
{
    if (!TAKE(relay->running))
        return true;
    bool finished = hand_over(relay, true, error);
    pthread_join(relay->thread, NULL);
    return finished;
}

void threaded_sink_free(struct threaded_sink **relay)
{
    AUTO_FREE struct threaded_sink *freed = TAKE(*relay);
    if (!freed)
        return;
    AUTO_ERROR ignored = {0};
    threaded_sink_finish(freed, &ignored);
    for (size_t i = 0; i < SLOT_COUNT; i++)
        buffer_free(&freed->slots[i]);
    error_clear(&freed->failure);
}
