/* Scripts get their interpreter from the prefix, so that they work outside any shell. */
#pragma once

#include "store/util/buffer.h"

/* Appends `script` with its first line naming `interpreter`, an absolute path. */
void script_retarget(struct buffer *result, struct slice script, const char *interpreter);
