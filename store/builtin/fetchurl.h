/* Downloads, for builders that do their own. */
#pragma once

#include "store/builtin/builtin.h"
#include "store/local/derivation_attrs.h"

extern const struct builtin_builder builtin_fetchurl;

/* Does what `download`, a derivation of that builder with a flat hash, would do, but to `entry` in
 * the job's directory. Fails unless the file has that hash. */
bool fetchurl_checked(const struct builtin_job *job, const struct derivation_attrs *download,
                      const char *entry, struct error *error);
