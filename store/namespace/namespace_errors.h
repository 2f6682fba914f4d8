/* Why this machine refuses namespaces, and how to fix it. Each function looks for the cause, adds
 * it to `error` as a hint, and returns false. */
#pragma once

#include "store/util/error.h"

/* `clone` or `unshare` failed with `code`. This one sets the message too. */
bool namespace_error_refused(int code, struct error *error);

/* The namespace exists, but grants nothing. */
bool namespace_error_powerless(struct error *error);

/* A new /proc cannot be mounted. */
bool namespace_error_proc(struct error *error);

/* `refusal` is why there are no namespaces, and `error` why the next best way failed too. Leaves
 * both in `error`. */
bool namespace_error_add_fallback(const struct error *refusal, struct error *error);
