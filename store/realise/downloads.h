/* Fetches a plan's substitutes on a thread of its own, so that a build can start as soon as its own
 * inputs are there. The substituter is that thread's until downloads_finish. */
#pragma once

#include "store/realise/plan.h"

struct downloads;

/* Gives each job one more obstacle for each input that is to be fetched. `news` is an eventfd that
 * is written to when paths have arrived, and when the downloads have ended; they stop once `cancel`
 * is readable. */
bool downloads_start(const struct build_context *context, struct build_plan *plan, int news,
                     int cancel, struct downloads **downloads, struct error *error);

/* Removes the obstacles of what has arrived, and calls `ready` for each job that then has none.
 * Returns whether more may come. */
bool downloads_collect(struct downloads *downloads, void (*ready)(void *, struct build_job *),
                       void *data);

/* Waits for the end, and frees them. `*complete` is cleared if some path could not be had. */
bool downloads_finish(struct downloads **downloads, bool *complete, struct error *error);
