/* Reading a Python package index, in JSON (PEP 691) or HTML (PEP 503). Indexes agree on the page
 * that lists a project's files, not on where the files are. */
#pragma once

#include "store/fetch/http.h"
#include "store/util/json.h"

/* Starts the address of a folder or page that lists every project's files, as pip's `find-links`.
 */
#define FLAT_INDEX "flat+"

/* The files that `page`, which came from `base`, lists: an object from each name to `{url,
 * yanked}`. */
json_t *package_index_parse(struct slice page, const char *base);

/* The same for a project. `*files` is NULL if the index has no page for it. */
bool package_index_list(struct http_client *http, const char *index, struct slice project,
                        json_t **files, struct error *error);

/* `path` is "PROJECT/FILE". An index that is a plain folder holds the file at that path. If the
 * project's page does not list it, `error->system_code` is ENOENT. */
bool package_index_locate(struct http_client *http, const char *index, struct slice path,
                          char **url, struct error *error);
