/* The builders that are part of kiln, by name. */
#pragma once

#include "store/builtin/builtin.h"

/* NULL if there is none of that name. */
const struct builtin_builder *builtin_find(const char *name);
