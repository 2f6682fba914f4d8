/* Finding a file in a Python package index (PEP 503). Indexes agree on the page that lists a
 * project's files, not on where the files are. */
#pragma once

#include "store/fetch/http.h"

/* `path` is "PROJECT/FILE". An index that is a plain folder holds the file at that path. If the
 * project's page does not list it, `error->system_code` is ENOENT. */
bool package_index_locate(struct http_client *http, const char *index, struct slice path,
                          char **url, struct error *error);

/* Where the HTML `page`, which came from `base`, links to the file of that name; NULL if it does
 * not. For the caller to free. */
char *package_index_find_link(const char *page, const char *base, const char *file);
