/* Builders work beside the store, unless the setting build-dir names a better place, or the store
 * is on a network and this machine has one. Their outputs are then copied to the store. */
#pragma once

#include "store/local/commit.h"

/* Makes a private directory for one builder, or leaves `*work` empty if it is to work beside the
 * store. `setting` may be NULL. Removes what killed commands have left in the same place. */
bool build_dir_create(struct store *store, const char *setting, struct staging *work,
                      struct error *error);

/* For --keep-failed: renames `work` so that nothing removes it. */
bool build_dir_keep(const struct staging *work, const char *name, char **kept, struct error *error);
