/* Versions as Python and conda write them. The solvers decide what fits; this only judges their
 * answers, and so may say that it cannot tell. */
#pragma once

#include "src/resolve/lock_file.h"

/* Whether it is a version by PEP 440. */
bool version_is_python(const char *text);

bool version_is_prerelease(const char *text);

/* As strcmp. What follows the part that PEP 440 describes is compared as text. */
int version_compare(const char *a, const char *b);

/* Whether `constraint`, which is what follows the name in a request, certainly rules it out. */
bool version_is_excluded(const char *version, enum registry registry, const char *constraint);

/* The highest of an array that the constraint allows, without prereleases if possible; or NULL. */
const char *version_newest(const json_t *versions, enum registry registry, const char *constraint);

/* By a major release, or three minor ones. */
bool version_is_far_behind(const char *version, const char *newest);
