/* Deciding what each input of a flake is, from its declarations and an earlier lock. */
#pragma once

#include "lang/flake/flake.h"

/* Gives the root of the new lock. Only inputs that the earlier one does not settle are fetched. */
struct lock_node *locker_run(const struct flake *flake, const struct lock_node *earlier,
                             const struct lock_options *options);
