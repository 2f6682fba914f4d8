#include "src/cli/settings.h"

#define FIELD(name) offsetof(struct progress_settings, name)

const struct flag progress_settings_table[] = {
    {"quiet", 0, FLAG_SWITCH, FIELD(quiet), .help = "show only warnings and errors"},
    {"verbose", 'v', FLAG_SWITCH, FIELD(verbose), .help = "say more about what is being done"},
    {"print-build-logs", 'L', FLAG_SWITCH, FIELD(print_build_logs),
     .help = "show the output of builds as they run"},
    {0},
};
