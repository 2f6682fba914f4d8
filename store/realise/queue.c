#include "store/realise/queue.h"

static bool precedes(const struct build_job *a, const struct build_job *b)
{
    if (a->chain != b->chain)
        return a->chain > b->chain;
    return strcmp(a->attrs.derivation.name, b->attrs.derivation.name) < 0;
}

void queue_add(struct queue *queue, struct build_job *job)
{
    VECTOR_PUSH(queue, job);
    size_t at = queue->count - 1;
    for (; at > 0 && precedes(job, queue->items[(at - 1) / 2]); at = (at - 1) / 2)
        queue->items[at] = queue->items[(at - 1) / 2];
    queue->items[at] = job;
}

struct build_job *queue_take(struct queue *queue)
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
