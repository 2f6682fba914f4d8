/* Settings from files and the environment. doc/configuration.md has the format. */
#pragma once

#include "src/cli/settings.h"

/* Applies the system's file, the user's file, then the KILN_* variables. A setting that this
 * version does not know draws a warning, so that one file can serve several versions. */
bool configuration_load(struct settings *settings, struct reporter *reporter, struct error *error);

/* Applies the text of one file; `origin` names it in messages. */
bool configuration_parse(struct settings *settings, struct slice text, const char *origin,
                         struct reporter *reporter, struct error *error);

/* Applies one `name = value`, as `--option` does. `origin` says where it was written. */
bool configuration_set(struct settings *settings, struct slice name, const char *value,
                       const char *origin, struct reporter *reporter, struct error *error);
