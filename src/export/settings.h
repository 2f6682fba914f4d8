/* The attribute `export` of a package, private to this folder. */
#pragma once

#include "store/util/json.h"

/* Refuses unknown names and values of the wrong type. `settings` may be NULL. */
bool export_settings_check(const json_t *settings, struct error *error);
