/* JSON as values. */
#pragma once

#include "lang/eval/string.h"

/* Nothing in the result is a thunk. */
value from_json(const struct string *text);
