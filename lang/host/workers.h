/* Evaluates many independent items, such as the attributes of a package set, on several processors.
 *
 * The evaluator has one thread. Once a run of items proves slow, it forks workers, which take items
 * from the end while it goes on from the start. A worker hands back each item's text, with the
 * files that it made for the store, what it read, and its messages. Whatever it does not finish,
 * because the item fails or needs the store, the evaluator does itself in its turn. So results and
 * errors are those of a single process; only a trace that several processes print is shown for one.
 */
#pragma once

#include "lang/eval/string.h"

/* Appends the result for one item. It must leave no other mark that the caller needs, since it may
 * run in another process. The string's context may be lost. */
typedef void workers_task(size_t index, struct text *output, void *data);

/* Runs `task` for each index below `count`, with the results in order. A failure must end the
 * evaluation. A task may call this too. */
void workers_map(size_t count, workers_task *task, void *data, struct text *output);

/* For a task that turns out to need state which workers do not share. In a worker it leaves the
 * item to the evaluator, and returns true: the task should then return. */
bool workers_decline(void);
