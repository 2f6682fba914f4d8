#include "src/cli/settings.h"

#define FIELD(name) offsetof(struct fetch_settings, name)

const struct flag fetch_settings_table[] = {
    {"mirrors", 0, FLAG_WORDS, FIELD(mirrors), "NAME=URL...", .help = "where mirror://NAME points"},
    {"offline", 0, FLAG_SWITCH, FIELD(offline), .help = "use no network"},
    {"netrc-file", 0, FLAG_TEXT, FIELD(netrc_file), "FILE",
     .help = "passwords for servers, in place of ~/.netrc"},
    {"ssl-cert-file", 0, FLAG_TEXT, FIELD(ssl_cert_file), "FILE",
     .help = "the certificate authorities to trust"},
    {"connect-timeout", 0, FLAG_DURATION, FIELD(connect_timeout), "SECONDS", "15",
     .help = "give up connecting after this long"},
    {"stalled-download-timeout", 0, FLAG_DURATION, FIELD(stalled_download_timeout), "SECONDS", "60",
     .help = "give up on a server that is silent for this long"},
    {"download-attempts", 0, FLAG_NUMBER, FIELD(download_attempts), "N", "5",
     .help = "how often to try a request that gains nothing"},
    {"http-connections", 0, FLAG_NUMBER, FIELD(http_connections), "N", "25",
     .help = "how many queries to keep in flight"},
    {0},
};
