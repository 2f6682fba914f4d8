/* From what a builder left behind to the records of store paths. */
#pragma once

#include "store/realise/build_run.h"

/* Canonicalises, hashes and scans each output, and fills in its `info`. Fails if one is missing,
 * cannot be archived, or is not the fixed output that was promised. */
bool outputs_examine(struct build_run *run, struct error *error);

/* Where in an output the hash of `path` first stands, as " (in bin/tool)", for messages. It is
 * empty if the output is one file. For the caller to free. */
char *output_locate(const struct build_output *output, const char *path);
