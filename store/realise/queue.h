/* Jobs that are ready to run, as a binary heap: the longest chain first, then by name. */
#pragma once

#include "store/realise/plan.h"

/* `{0}` is empty. */
struct queue {
    struct job **items;
    size_t count;
    size_t capacity;
};

void queue_add(struct queue *queue, struct job *job);

/* It must not be empty. */
struct job *queue_take(struct queue *queue);
