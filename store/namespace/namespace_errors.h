/* Why this machine refuses namespaces, and how to mend it. Each function looks for the cause, adds
 * it to `error` as a hint, and returns false. */
#pragma once

#include "store/util/error.h"

/* `clone` or `unshare` failed with `code`. This one sets the message too. */
bool refusal_of_namespace(int code, struct error *error);

/* The namespace exists, but grants nothing. */
bool refusal_of_privileges(struct error *error);

/* A new /proc cannot be mounted. */
bool refusal_of_proc(struct error *error);
