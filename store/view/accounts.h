/* Names for users of a directory service. The host knows them through a module of its C library,
 * such as SSSD's, which the pinned one cannot load. So the view shows them in the files instead. */
#pragma once

#include "store/namespace/setup.h"

/* If /etc/passwd lacks this process's user, or /etc/group its group, adds the steps that cover the
 * file with a copy that has the host's entry. The view's root must be the working directory. */
void accounts_plan(struct setup *setup);
