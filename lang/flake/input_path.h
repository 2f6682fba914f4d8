/* Input paths, such as "tools/nixpkgs": the names that lead from a flake to an input of an input.
 * One is a list of strings, as in a lock. The empty one is the flake itself. */
#pragma once

#include "lang/eval/list.h"
#include "lang/eval/string.h"

#define INPUT_PATH_ROOT list_value(&list_empty)

value input_path_parse(const char *text);

/* Its text, interned, so that it can be a key. */
symbol input_path_symbol(value path);
const char *input_path_text(value path);

value input_path_join(value first, value second);
value input_path_below(value path, symbol name);
