/* From what a builder left behind to the records of store paths. */
#pragma once

#include "store/realise/build_run.h"

/* Canonicalises, hashes and scans each product, and fills in its `info`. Fails if one is missing,
 * cannot be archived, or is not the fixed output that was promised. */
bool products_examine(struct attempt *attempt, struct error *error);

/* Where in a product the hash of `path` first stands, as " (in bin/tool)", for messages. It is
 * empty if the product is one file. For the caller to free. */
char *product_locate(const struct product *product, const char *path);
