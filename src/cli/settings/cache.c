#include "src/cli/settings.h"

#define FIELD(name) offsetof(struct cache_settings, name)

const struct flag cache_settings_table[] = {
    {"substituters", 0, FLAG_WORDS, FIELD(substituters), "URL...",
     .help = "binary caches to ask before building"},
    {"substitute", 0, FLAG_SWITCH, FIELD(substitute), .initial = "true",
     .help = "ask them; --no-substitute builds everything"},
    {"trusted-public-keys", 0, FLAG_WORDS, FIELD(trusted_public_keys), "KEY...",
     .help = "whose signatures count"},
    {"signatures-needed", 0, FLAG_NUMBER, FIELD(signatures_needed), "N", "1",
     .help = "take a path only if N different trusted keys vouch for it"},
    {"require-sigs", 0, FLAG_SWITCH, FIELD(require_signatures), .initial = "true",
     .help = "check signatures; --no-require-sigs takes anything"},
    {"secret-key-files", 0, FLAG_WORDS, FIELD(secret_key_files), "FILE...",
     .help = "keys that sign what is published"},
    {"sign-unsandboxed", 0, FLAG_SWITCH, FIELD(sign_unsandboxed),
     .help = "sign even what was built without the sandbox"},
    {"cache-timeout", 0, FLAG_DURATION, FIELD(query_timeout), "TIME", "10",
     .help = "do without a cache that leaves a query unanswered for so long"},
    {"narinfo-cache-positive-ttl", 0, FLAG_DURATION, FIELD(hit_lifetime), "TIME", "30d",
     .help = "remember for so long that a cache has a path"},
    {"narinfo-cache-negative-ttl", 0, FLAG_DURATION, FIELD(miss_lifetime), "TIME", "1h",
     .help = "remember for so long that it has not"},
    {"refresh", 0, FLAG_SWITCH, FIELD(refresh), .help = "ask again, whatever is remembered"},
    {0},
};
