/* Gives a folder to a library's own search, in a process that has already started and so no longer
 * reads LD_LIBRARY_PATH. */
#pragma once

#include "store/util/buffer.h"

/* Appends a library for x86-64 that has no code, needs `needed`, and has its own folder as
 * DT_RPATH. The loader hands that down: once this is opened, `needed` finds there whatever it opens
 * by name, unless it has a DT_RUNPATH. */
void search_stub_write(const char *needed, struct buffer *library);
