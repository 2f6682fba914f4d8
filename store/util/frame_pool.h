/* Works on the frames of one stream side by side, and passes the results on in order.
 *
 * Each frame has a thread, which runs the task and then takes the result through the stages. A
 * stage sees one frame at a time, so the second stage of one frame overlaps the first of the next,
 * and nothing is copied between them. One thread feeds the pool. */
#pragma once

#include "store/util/stream.h"

/* Appends to `output`, which is empty. */
typedef bool frame_task(void *context, struct slice input, struct buffer *output,
                        struct error *error);

enum { FRAME_STAGE_LIMIT = 2 };

struct frame_pool_options {
    unsigned width;                         /* frames in memory, the one being filled included */
    void *context;                          /* for tasks */
    struct sink *stages[FRAME_STAGE_LIMIT]; /* or NULL; they are the pool's until it finishes */

    /* For frame_pool_sink and frame_pool_finish. */
    size_t frame_size;
    frame_task *task; /* NULL passes the input on as it is */
};

struct frame_pool;

struct frame_pool *frame_pool_new(struct frame_pool_options options);

/* Cuts what it is given into frames of `frame_size`. */
struct sink *frame_pool_sink(struct frame_pool *pool);

/* For a caller that cuts frames itself: the one being filled, which submitting starts on unless it
 * is empty. That waits for room for the next, and reports the failure of any earlier frame. */
struct buffer *frame_pool_input(struct frame_pool *pool);
bool frame_pool_submit(struct frame_pool *pool, frame_task *task, struct error *error);

/* Does the frame being filled on the calling thread, so that a stream of one frame starts no other,
 * and waits for all. */
bool frame_pool_finish(struct frame_pool *pool, struct error *error);

void frame_pool_free(struct frame_pool **pool);
#define AUTO_FRAME_POOL CLEANUP(frame_pool_free) struct frame_pool
