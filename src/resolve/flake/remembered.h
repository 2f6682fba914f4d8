/* Installables of flakes, through the evaluation cache, so that building or running one a second
 * time evaluates nothing. */
#pragma once

#include "src/resolve/installable.h"

/* Like installables_find, which it calls for whatever is not all flakes. */
bool installables_find_remembered(struct invocation *invocation,
                                  const struct installable_request *request,
                                  struct installables *installables, struct error *error);
