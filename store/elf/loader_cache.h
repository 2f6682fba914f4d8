/* Reads /etc/ld.so.cache, where glibc's loader finds the host's libraries. Running `ldconfig -p`
 * instead would cost more than all the rest of starting a program. */
#pragma once

#include "store/util/slice.h"

/* The path of the 64-bit library with this soname, for the caller to free; NULL if there is none.
 */
char *loader_cache_find(const char *soname);

/* The same, in the contents of such a file. */
char *loader_cache_search(struct slice file, const char *soname);
