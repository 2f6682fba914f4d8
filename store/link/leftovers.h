/* Clears the way for new files in a real folder, private to this folder. */
#pragma once

#include "store/link/writer.h"

/* Removes the files that are named, and the folders that this empties. So it does with what would
 * spoil the additions: bytecode of a module that changes, which the store's one time would make
 * look fresh, and another version of a Python package that pip had installed. */
bool leftovers_remove(const struct layout *layout, int folder, const char *const *names,
                      size_t count, const struct link_entries *additions, struct error *error);
