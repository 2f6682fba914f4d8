/* Settings apply to every command, and come from the configuration file and the environment as
 * well as from flags. Each layer has its own struct, and a table in settings.c. */
#pragma once

#include "lang/settings.h"
#include "src/cli/flag.h"
#include "src/output/progress.h"
#include "store/cache/settings.h"
#include "store/fetch/settings.h"
#include "store/link/writer.h"
#include "store/local/settings.h"
#include "store/realise/settings.h"

struct environment_settings {
    char *directory; /* NULL keeps each environment in its project */
    enum link_mode link_mode;
    bool editable;
};

struct settings {
    struct progress_settings progress;
    struct store_settings store;
    struct eval_settings eval;
    struct fetch_settings fetch;
    struct cache_settings cache;
    struct build_settings build;
    struct environment_settings environment;
};

extern const struct flag all_settings[];
extern const struct flag eval_settings_table[]; /* the part that describes `eval` */
