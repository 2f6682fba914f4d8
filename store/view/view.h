/* The view: the host as it is, plus the store at /nix/store. It confines nothing. Programs from the
 * store need it, since they name their loader and libraries by logical paths. */
#pragma once

#include "store/gpu/driver.h"
#include "store/namespace/setup.h"
#include "store/util/reporter.h"
#include "store/view/choice.h"

/* Moves this process into the view, with the store read-only and the driver exposed. It must have a
 * single thread. If the store is in place already, as it is in an outer view or with `--store /`,
 * nothing is made. The view is a mount namespace, or else traced_view.h's. */
bool view_enter(const char *store_directory, const struct driver *driver,
                enum sandbox_choice choice, struct reporter *reporter, struct error *error);

/* Whether the store is at /nix/store for real. */
bool view_is_needless(const char *store_directory);

/* Whether the host lets this process make the view as a namespace. */
bool view_can_mount(const char *store_directory);

/* For a builder without a sandbox: the steps into a view whose store is writable, and the CLONE_*
 * flags that they need, which are none if the store is at /nix/store for real. `driver` may be
 * NULL. */
bool view_plan_writable(const char *store_directory, const struct driver *driver,
                        struct setup *setup, int *namespaces, struct error *error);
