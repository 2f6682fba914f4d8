/* Names for users of a directory service. The host knows them through a module of its C library,
 * such as SSSD's, which the pinned one cannot load. So if /etc/passwd lacks this process's user, or
 * /etc/group its groups, a view covers the file with a copy that has the host's entries. */
#pragma once

#include "store/namespace/setup.h"
#include "store/trace/mounts.h"

/* For a view of mounts, whose root must be the working directory. */
void accounts_plan(struct setup *setup);

/* For a traced view. The copies are written to `folder`. */
bool accounts_mount(struct mounts *mounts, const char *folder, struct error *error);
