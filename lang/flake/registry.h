/* Indirect references, which are only a name. The user's registry file says what each stands for;
 * without one, none resolves. */
#pragma once

#include "lang/eval/value.h"

/* Any other reference stands for itself. */
value registry_resolve(value reference);
