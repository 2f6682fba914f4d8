#include "store/cache/zstd_frames.h"

#include <stdlib.h>
#include <sys/param.h>
#include <zstd.h>

#include "store/util/thread.h"

enum { FRAME_SIZE = 8 << 20, FRAMES_AT_ONCE = 2 };

struct zstd_frame {
    int level;
    bool running; /* `thread` owns the rest */
    pthread_t thread;
    size_t length;
    size_t result; /* the compressed size, or zstd's error code */
    char input[FRAME_SIZE];
    char output[ZSTD_COMPRESSBOUND(FRAME_SIZE)];
};

struct zstd_frames {
    struct sink sink;
    struct sink *output;
    size_t current; /* the one being filled; the others follow it, oldest first */
    struct zstd_frame ring[FRAMES_AT_ONCE];
};

static void *compress_frame(void *argument)
{
    struct zstd_frame *frame = argument;
    frame->result = ZSTD_compress(frame->output, sizeof frame->output, frame->input, frame->length,
                                  frame->level);
    return NULL;
}

/* Starts on the current frame, and makes room in the oldest by passing it on. */
static bool rotate(struct zstd_frames *frames, struct error *error)
{
    struct zstd_frame *frame = &frames->ring[frames->current];
    if (frame->length &&
        !(frame->running = thread_start(&frame->thread, compress_frame, frame, error)))
        return false;
    frames->current = (frames->current + 1) % FRAMES_AT_ONCE;
    frame = &frames->ring[frames->current];
    if (!TAKE(frame->running))
        return true;
    pthread_join(frame->thread, NULL);
    frame->length = 0;
    if (ZSTD_isError(frame->result))
        return error_set(error, "zstd failed: %s", ZSTD_getErrorName(frame->result));
    return sink_write(frames->output, frame->output, frame->result, error);
}

static bool zstd_frames_write(struct sink *sink, const void *data, size_t length,
                              struct error *error)
{
    struct zstd_frames *frames = CONTAINER_OF(sink, struct zstd_frames, sink);
    for (size_t done = 0, taken; done < length; done += taken) {
        struct zstd_frame *frame = &frames->ring[frames->current];
        taken = MIN(length - done, FRAME_SIZE - frame->length);
        memcpy(frame->input + frame->length, (const char *)data + done, taken);
        frame->length += taken;
        if (frame->length == FRAME_SIZE && !rotate(frames, error))
            return false;
    }
    return true;
}

struct zstd_frames *zstd_frames_new(int level, struct sink *output)
{
    struct zstd_frames *frames = NEW(struct zstd_frames);
    frames->sink.write = zstd_frames_write;
    frames->output = output;
    for (size_t i = 0; i < FRAMES_AT_ONCE; i++)
        frames->ring[i].level = level;
    return frames;
}

struct sink *zstd_frames_sink(struct zstd_frames *frames)
{
    return &frames->sink;
}

bool zstd_frames_finish(struct zstd_frames *frames, struct error *error)
{
    for (size_t i = 0; i < FRAMES_AT_ONCE; i++) {
        if (!rotate(frames, error))
            return false;
    }
    return true;
}

void zstd_frames_free(struct zstd_frames **frames)
{
    for (size_t i = 0; *frames && i < FRAMES_AT_ONCE; i++) {
        if ((*frames)->ring[i].running)
            pthread_join((*frames)->ring[i].thread, NULL);
    }
    free(TAKE(*frames));
}
