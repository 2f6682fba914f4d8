/* Structured attributes as a script for bash to source. */
#pragma once

#include "store/util/json.h"

/* Declares each attribute that is a scalar, or a list or set of scalars, and whose name bash
 * allows. The rest are left out. For the caller to free. */
char *attribute_script(json_t *attributes);
