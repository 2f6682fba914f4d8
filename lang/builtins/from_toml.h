/* TOML for kiln's own use, which must take more than `builtins.fromTOML` may. */
#pragma once

#include "lang/eval/string.h"

/* Dates and times become strings, and an inline table may span lines and end in a comma, as in
 * TOML 1.1. */
value toml_read_leniently(const struct string *text);
