/* Shows the root causes of a rebuild (store/explain/derivation_diff.h) to people and to programs.
 */
#pragma once

#include "store/explain/derivation_diff.h"
#include "store/local/store.h"
#include "store/util/json.h"

/* Appends a paragraph for each cause. One that recurs in many derivations is told once, where it
 * is nearest the top. Changed sources are compared file by file if the store has both. */
bool rebuild_report_text(struct store *store, const struct changes *changes, struct buffer *text,
                         struct error *error);

json_t *rebuild_report_json(const struct changes *changes);

/* How the report calls a .drv file: "hello-1.0". Points into the path. */
struct slice rebuild_report_package(const char *derivation);
