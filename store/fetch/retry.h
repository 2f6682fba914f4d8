/* Why an attempt failed, and whether and when to make another. For transfer.c only. */
#pragma once

#include "store/fetch/transfer.h"

/* These two describe a failed attempt, and return whether another might succeed: the first for an
 * answer that says no, the second for one that did not arrive. */
bool retry_judge_refusal(struct transfer *transfer, struct error *error);
bool retry_judge_fault(struct transfer *transfer, CURLcode result, struct error *error);

/* Sets `resume_at` and tells the user, or returns false if it is time to give up. `error` is what
 * the last attempt came to. */
bool retry_schedule(struct transfer *transfer, struct reporter *reporter, struct error *error);
