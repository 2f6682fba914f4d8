/* Reports the names, in a directory or an archive, that only one of the builds has. */
#pragma once

#include "store/explain/output_diff/findings.h"
#include "store/util/strings.h"

/* Both lists are sets. `noun` is "entry" or "member". */
void names_compare(struct findings *findings, const char *noun, const struct strings *first,
                   const struct strings *second);
