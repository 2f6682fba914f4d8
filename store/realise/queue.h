/* Jobs that are ready to run, as a binary heap: the longest chain first, then by name. */
#pragma once

#include "store/realise/plan.h"

/* `{0}` is empty. */
struct queue {
    struct build_job **items;
    size_t count;
    size_t capacity;
};

void queue_add(struct queue *queue, struct build_job *job);

/* It must not be empty. */
struct build_job *queue_take(struct queue *queue);
