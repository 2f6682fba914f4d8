/* The closures that a derivation asks to have described, with exportReferencesGraph. Their roots
 * must be among its inputs. Nothing that differs between stores, such as a signature, is told. */
#pragma once

#include "store/realise/build_run.h"

/* For each path: its name, an empty line, the number of its references, and those. */
bool reference_graph_text(const struct build_run *run, const char *root, struct buffer *text,
                          struct error *error);

/* `roots` is a path or a list of them. The result has an object for each path of their closure. */
bool reference_graph_json(const struct build_run *run, const json_t *roots, json_t **graph,
                          struct error *error);
