/* apt's sources come in two syntaxes, from files that its own settings choose, so apt reads them.
 */
#include <strings.h>

#include "store/fetch/host_config/host_config.h"
#include "store/util/text.h"

/* "mirror+file:PATH" names a list of addresses, as in Debian's cloud images. */
static bool add_source(struct strings *addresses, struct slice uri, struct error *error)
{
    if (!slice_skip_prefix(&uri, "mirror+file:")) {
        struct slice rest = uri;
        if (slice_skip_prefix(&rest, "http:") || slice_skip_prefix(&rest, "https:") ||
            slice_skip_prefix(&rest, "file:"))
            host_config_add_address(addresses, uri);
        return true;
    }
    while (slice_skip_suffix(&uri, "/"))
        continue;
    AUTO_FREE char *path = slice_copy(uri);
    AUTO_BUFFER list = {0};
    if (!host_config_read(path, &list, error))
        return false;
    struct slice rest = buffer_slice(&list), line, address;
    while (slice_next_line(&rest, &line)) {
        if (slice_next_word(&line, &address) && address.data[0] != '#')
            host_config_add_address(addresses, address);
    }
    return true;
}

/* Until `apt-get update` has run, no source has a label, and only its address tells what it is. */
static bool looks_like(struct slice uri, struct slice release, const char *archive)
{
    static const char *const suites[] = {"bullseye", "bookworm", "trixie",  "forky",   "duke",
                                         "sid",      "stable",   "testing", "unstable"};
    AUTO_FREE char *folder = text_format("/%s", archive);
    slice_skip_suffix(&uri, "/");
    slice_skip_suffix(&uri, ".list");
    slice_skip_suffix(&release, "-security");
    for (size_t i = 0; i < ARRAY_LENGTH(suites); i++) {
        if (slice_is(release, suites[i]))
            return slice_skip_suffix(&uri, folder);
    }
    return false;
}

static bool add_matching(const char *archive, bool by_label, struct strings *addresses,
                         struct error *error)
{
    const char *arguments[] = {"apt-get",
                               "indextargets",
                               "--format",
                               "$(REPO_URI)\t$(RELEASE)\t$(LABEL)",
                               by_label ? NULL : "--no-release-info",
                               NULL};
    AUTO_BUFFER output = {0};
    if (!host_config_ask(arguments, &output, error))
        return false;
    struct slice rest = buffer_slice(&output), line, uri, release;
    while (slice_next_line(&rest, &line)) {
        if (!slice_cut(line, '\t', &uri, &line) || !slice_cut(line, '\t', &release, &line))
            continue;
        bool labelled =
            line.length == strlen(archive) && strncasecmp(line.data, archive, line.length) == 0;
        if ((by_label ? labelled : looks_like(uri, release, archive)) &&
            !add_source(addresses, uri, error))
            return false;
    }
    return true;
}

bool host_config_apt_addresses(const char *archive, struct strings *addresses, struct error *error)
{
    return add_matching(archive, true, addresses, error) &&
           (addresses->count || add_matching(archive, false, addresses, error));
}

bool host_config_apt_route(struct host_route *route, struct error *error)
{
    const char *arguments[] = {"apt-config",    "dump",           "--no-empty", "--format=%f %v%n",
                               "Acquire::http", "Acquire::https", NULL};
    AUTO_BUFFER output = {0};
    if (!host_config_ask(arguments, &output, error))
        return false;
    struct slice rest = buffer_slice(&output), line, key, scheme;
    while (slice_next_line(&rest, &line)) {
        if (!slice_cut(line, ' ', &key, &line) || !slice_skip_prefix(&key, "Acquire::") ||
            !slice_cut(key, ':', &scheme, &key))
            continue;
        AUTO_FREE char *name = slice_copy(key);
        struct slice proxy = slice_is(line, "DIRECT") || slice_is(line, "false") ? SLICE("") : line;
        if (strcasecmp(name, ":CaInfo") == 0 && !route->certificates)
            route->certificates = slice_copy(line);
        else if (strcasecmp(name, ":Proxy") == 0) /* that for http serves https too */
            strings_add_owned(&route->proxies,
                              text_format("%s=%.*s", slice_is(scheme, "https") ? "https" : "all",
                                          SLICE_PRINT(proxy)));
        else if (strncasecmp(name, ":Proxy::", strlen(":Proxy::")) == 0)
            strings_add_owned(&route->proxies,
                              text_format("%.*s://%s=%.*s", SLICE_PRINT(scheme),
                                          name + strlen(":Proxy::"), SLICE_PRINT(proxy)));
    }
    return true;
}

bool host_config_apt_checks_expiry(bool *checks, struct error *error)
{
    /* Either setting turns it off. */
    const char *arguments[] = {"apt-config", "shell",
                               "until",      "Acquire::Check-Valid-Until/b",
                               "date",       "Acquire::Check-Date/b",
                               NULL};
    AUTO_BUFFER output = {0};
    if (!host_config_ask(arguments, &output, error))
        return false;
    *checks = !strstr(buffer_text(&output), "='false'");
    return true;
}
