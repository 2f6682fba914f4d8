/* The view where namespaces are refused: a tracer shows the store at /nix/store. */
#pragma once

#include "store/gpu/driver.h"
#include "store/trace/tracer.h"

/* In a view of either kind, a link to the physical directory of its store. */
#define VIEW_MARKER "/nix/var/kiln/view"

/* Gives a tracer the view's mounts and rules. It creates `folder`, for the rest of /nix. `driver`
 * may be NULL. */
bool traced_view_plan(struct tracer *tracer, const char *store_directory,
                      const struct driver *driver, const char *folder, bool writable,
                      struct error *error);

/* Starts a tracer for this process, which must have a single thread. The tracer is no relative of
 * it and has no terminal, so that signals, job control and exit statuses pass it by. It ends when
 * the last descendant does. */
bool traced_view_enter(const char *store_directory, const struct driver *driver,
                       struct error *error);

bool traced_view_is_entered(void);
