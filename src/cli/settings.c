#include "src/cli/settings.h"

#define LAYER(field, heading)                                           \
    {                                                                   \
        .type = FLAG_GROUP, .offset = offsetof(struct settings, field), \
        .group = field##_settings_table, .help = (heading)              \
    }

const struct flag all_settings[] = {
    LAYER(progress, "Messages"),
    LAYER(store, "Store"),
    LAYER(eval, "Evaluation"),
    LAYER(fetch, "Downloads"),
    LAYER(cache, "Binary caches"),
    LAYER(build, "Builds"),
    {0},
};
