/* What an expression says about a package and its inputs that their derivations do not. */
#pragma once

#include "lang/eval/value.h"
#include "store/util/json.h"

/* Fills in the `description` of src/export/export.h. For the `body` of an evaluation_run. */
void package_describe(value package, json_t *description);
