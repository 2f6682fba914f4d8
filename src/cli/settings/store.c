#include "src/cli/settings.h"

#define FIELD(name) offsetof(struct store_settings, name)

const struct flag store_settings_table[] = {
    {"store", 0, FLAG_TEXT, FIELD(root), "DIR", .help = "keep the store under DIR"},
    {"store-journal", 0, FLAG_TEXT, FIELD(journal), "MODE", "auto",
     .help = "'wal', or 'rollback' for a network file system; 'auto' chooses"},
    {"skip-sync", 0, FLAG_SWITCH, FIELD(skip_sync),
     .help = "do not wait for the disk; a power cut may then damage the store"},
    {0},
};
