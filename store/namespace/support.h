/* What this process may do with namespaces, found out without changing it. */
#pragma once

#include "store/namespace/setup.h"

/* Whether it may mount without a user namespace, as root may outside a container. */
bool namespace_may_mount(void);

/* Whether a child can be made with these CLONE_* flags, and can then take the steps of `setup`,
 * which may be NULL. */
bool namespace_try(int namespaces, const struct setup *setup);
