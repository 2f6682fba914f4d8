#include "store/fetch/mirror.h"

#include <ctype.h>
#include <errno.h>
#include <strings.h>
#include <time.h>

#include "store/fetch/download.h"
#include "store/fetch/host_config/host_config.h"
#include "store/fetch/package_index.h"
#include "store/fetch/route.h"
#include "store/fetch/url.h"
#include "store/util/interrupt.h"
#include "store/util/text.h"
#include "store/util/thread.h"

static const struct known_mirror {
    const char *name;
    bool (*ask_machine)(const char *name, struct strings *addresses, struct error *error);
    const char *public_archive; /* or NULL */
    bool dated;                 /* the public archive has a folder for each moment */
} known_mirrors[] = {
    {"conda-forge", host_config_conda_addresses, "https://prefix.dev/conda-forge", false},
    {"debian", host_config_apt_addresses, "https://snapshot.debian.org/archive/debian", true},
    {"debian-security", host_config_apt_addresses,
     "https://snapshot.debian.org/archive/debian-security", true},
    {"nvidia", NULL, "https://developer.download.nvidia.com/compute/cuda/redist", false},
    {"pypi", host_config_pip_addresses, NULL, false},
};

struct mirrors {
    const struct fetch_settings *settings;
    struct routes routes;
    pthread_mutex_t mutex; /* guards `machine` */
    struct {
        bool asked;
        struct strings addresses;
    } machine[ARRAY_LENGTH(known_mirrors)];
};

struct mirrors *mirrors_open(const struct fetch_settings *settings, struct http_client *http)
{
    struct mirrors *mirrors = NEW(struct mirrors);
    *mirrors = (struct mirrors){settings,
                                {settings, http, .mutex = PTHREAD_MUTEX_INITIALIZER},
                                .mutex = PTHREAD_MUTEX_INITIALIZER};
    return mirrors;
}

void mirrors_close(struct mirrors *mirrors)
{
    for (size_t i = 0; i < ARRAY_LENGTH(known_mirrors); i++)
        strings_free(&mirrors->machine[i].addresses);
    routes_free(&mirrors->routes);
    free(mirrors);
}

static const struct known_mirror *find_known(const char *name)
{
    for (size_t i = 0; i < ARRAY_LENGTH(known_mirrors); i++) {
        if (text_equal(name, known_mirrors[i].name))
            return &known_mirrors[i];
    }
    return NULL;
}

/* Where neither the machine nor a pip on it knows PyPI's address, the pinned uv does. */
static bool ask_machine(const struct mirrors *mirrors, const struct known_mirror *known,
                        struct strings *addresses, struct error *error)
{
    AUTO_STRINGS found = {0};
    if (!known->ask_machine(known->name, &found, error))
        return false;
    VECTOR_EACH (address, &found) {
        if (!text_equal(*address, DEFAULT_INDEX))
            strings_add(addresses, *address);
        else if (!host_config_default_index(mirrors->settings, addresses, error))
            return false;
    }
    return true;
}

static bool add_channel(const struct mirrors *mirrors, const char *name, struct strings *addresses,
                        struct error *error)
{
    AUTO_FREE char *channel = text_copy(name);
    for (char *plus = channel; (plus = strchr(plus, '+'));)
        *plus = '/';
    AUTO_STRINGS found = {0};
    if (!host_config_conda_addresses(channel, &found, error) ||
        (!found.count && !host_config_default_channel(mirrors->settings, channel, &found, error)))
        return false;
    strings_add_all(addresses, &found);
    return true;
}

static bool add_machine(struct mirrors *mirrors, const char *name, struct strings *addresses,
                        struct error *error)
{
    const struct known_mirror *known = find_known(name);
    if (!known && text_starts_with(name, "conda-"))
        return add_channel(mirrors, name + strlen("conda-"), addresses, error);
    if (!known || !known->ask_machine)
        return true;
    WITH_MUTEX(&mirrors->mutex);
    __auto_type answer = &mirrors->machine[known - known_mirrors];
    if (!answer->asked && !ask_machine(mirrors, known, &answer->addresses, error)) {
        strings_free(&answer->addresses);
        error_context(error, "cannot tell where this machine gets %s packages", name);
        error->system_code = 0;
        return error_hint(error, "fix that, or say where with --mirrors %s=URL", name);
    }
    answer->asked = true;
    strings_add_all(addresses, &answer->addresses);
    return true;
}

static void add_public(const char *name, const char *snapshot, struct strings *addresses)
{
    const struct known_mirror *known = find_known(name);
    if (known && known->dated && snapshot)
        strings_add_owned(addresses, text_format("%s/%s", known->public_archive, snapshot));
    else if (known && !known->dated && known->public_archive)
        strings_add(addresses, known->public_archive);
}

/* Splits "NAME=ADDRESS". In a bare address, any "=" comes after a slash. */
static bool split_setting(const char *word, struct slice *name, struct slice *address)
{
    *address = slice_of(word);
    return word[strcspn(word, "=/")] == '=' && slice_cut(*address, '=', name, address);
}

/* Adds what the setting's entries for `name` give, or else its entries for all names. */
static bool add_configured(struct mirrors *mirrors, const char *name, const char *snapshot,
                           bool *configured, struct strings *addresses, struct error *error)
{
    for (int pass = 0; pass < 2 && !*configured; pass++) {
        VECTOR_EACH (word, &mirrors->settings->mirrors) {
            struct slice key = {0}, address;
            bool named = split_setting(*word, &key, &address);
            if (named != (pass == 0) || (named && (key.length != strlen(name) ||
                                                   strncasecmp(*word, name, key.length) != 0)))
                continue;
            *configured = true;
            if (slice_is(address, "public")) {
                add_public(name, snapshot, addresses);
            } else if (slice_is(address, "machine")) {
                if (!add_machine(mirrors, name, addresses, error))
                    return false;
            } else if (address.data[0] == '/' || strstr(address.data, ":/")) {
                slice_skip_suffix(&address, "/");
                AUTO_FREE char *root =
                    text_format("%.*s/%s", SLICE_PRINT(address), named ? "" : name);
                host_config_add_address(addresses, slice_of(root));
            } else {
                error_set(error, "the mirrors setting holds something that is not an address");
                return error_hint(error, "write NAME=URL or NAME=/FOLDER, with %%20 for a space");
            }
        }
    }
    return true;
}

bool mirrors_addresses(struct mirrors *mirrors, const char *name, const char *snapshot,
                       struct strings *addresses, struct error *error)
{
    AUTO_STRINGS found = {0};
    bool configured = false;
    if (!add_configured(mirrors, name, snapshot, &configured, &found, error) ||
        (!configured && !add_machine(mirrors, name, &found, error)))
        return false;
    if (!configured && found.count == 0)
        add_public(name, snapshot, &found);
    if (found.count == 0) {
        const struct known_mirror *known = find_known(name);
        error_set(error, "no address is known for mirror://%s", name);
        return error_hint(error, "give one with --mirrors %s=URL%s", name,
                          known && known->dated ? ", or date the URL: ?snapshot=YYYYMMDDTHHMMSSZ"
                                                : "");
    }
    strings_add_all(addresses, &found);
    return true;
}

char *mirror_credential_variable(const char *name, const char *suffix)
{
    char *variable = text_format("KILN_%s_%s", name, suffix);
    for (char *letter = variable; *letter; letter++)
        *letter = isalnum((unsigned char)*letter) ? (char)toupper((unsigned char)*letter) : '_';
    return variable;
}

/* Whoever has set uv's variables for an index need not set kiln's too. */
static const char *credential(const char *name, const char *suffix)
{
    AUTO_FREE char *variable = mirror_credential_variable(name, suffix);
    if (getenv(variable) || !text_starts_with(name, "pypi-"))
        return getenv(variable);
    AUTO_FREE char *for_uv = text_format("UV_INDEX_%s", variable + strlen("KILN_PYPI_"));
    return getenv(for_uv);
}

static bool is_named_in_setting(const struct mirrors *mirrors, const char *name)
{
    VECTOR_EACH (word, &mirrors->settings->mirrors)
        if (strncasecmp(*word, name, strlen(name)) == 0 && (*word)[strlen(name)] == '=')
            return true;
    return false;
}

/* Whether the setting gives the mirror's addresses, by its name or for all names. */
static bool is_configured(const struct mirrors *mirrors, const char *name)
{
    struct slice key, address;
    VECTOR_EACH (word, &mirrors->settings->mirrors)
        if (!split_setting(*word, &key, &address))
            return true;
    return is_named_in_setting(mirrors, name);
}

/* Whether the setting gives an address that the machine's package manager may know nothing of. */
static bool is_redirected(const struct mirrors *mirrors, const char *name)
{
    AUTO_FREE char *by_name = text_format("%s=machine", name);
    const struct strings *setting = &mirrors->settings->mirrors;
    return is_configured(mirrors, name) && !strings_contain(setting, by_name) &&
           !strings_contain(setting, "machine");
}

bool mirrors_http(struct mirrors *mirrors, const char *name, struct http_client **http,
                  struct error *error)
{
    *http = mirrors->routes.http;
    return mirrors->settings->offline || is_redirected(mirrors, name) ||
           routes_find(&mirrors->routes, name, http, error);
}

bool mirrors_addresses_from(struct mirrors *mirrors, const char *name, const char *from,
                            struct strings *addresses, struct error *error)
{
    if (!from || is_named_in_setting(mirrors, name))
        return mirrors_addresses(mirrors, name, NULL, addresses, error);
    const char *user = credential(name, "USERNAME"), *password = credential(name, "PASSWORD");
    struct url_parts parts;
    AUTO_BUFFER address = {0};
    if ((user || password) && url_split(from, &parts) && parts.authority.length) {
        buffer_append(&address, from, (size_t)(parts.authority.data - from));
        url_append_encoded(&address, slice_of(user ?: ""), "");
        buffer_append_char(&address, ':');
        url_append_encoded(&address, slice_of(password ?: ""), "");
        buffer_append_char(&address, '@');
        const char *at = memrchr(parts.authority.data, '@', parts.authority.length);
        from = at ? at + 1 : parts.authority.data;
    }
    buffer_append_text(&address, from);
    host_config_add_address(addresses, buffer_slice(&address));
    return true;
}

/* Notes whether any byte has passed, after which another address can no longer take over. */
struct watched_sink {
    struct sink sink;
    struct sink *inner;
    bool used;
};

static bool watched_write(struct sink *sink, const void *data, size_t length, struct error *error)
{
    struct watched_sink *watched = CONTAINER_OF(sink, struct watched_sink, sink);
    watched->used = true;
    return sink_write(watched->inner, data, length, error);
}

static bool stays_inside(struct slice path)
{
    AUTO_FREE char *decoded = url_decode(path);
    struct slice rest = slice_of(decoded), component;
    while (slice_next_field(&rest, '/', &component)) {
        if (slice_is(component, ".."))
            return false;
    }
    return true;
}

static bool fetch_from(struct mirrors *mirrors, const char *name, const char *address,
                       struct slice path, struct http_exchange request, struct error *error)
{
    AUTO_FREE char *url = NULL;
    struct http_client *http = mirrors->routes.http;
    if (!url_has_scheme(address, "file") && !mirrors_http(mirrors, name, &http, error))
        return false;
    if (!text_equal(name, "pypi") && !text_starts_with(name, "pypi-"))
        url = text_format("%s/%.*s", address, SLICE_PRINT(path));
    else if (!package_index_locate(http, address, path, &url, error))
        return false;
    request.url = url;
    return request.range && !url_has_scheme(url, "file")
               ? http_send(http, &request, error)
               : download(http, url, request.sink, request.activity, error);
}

/* Debian drops superseded files, and its snapshot service keeps them. The date is that of a Release
 * file, which the service takes in some hours after it is signed, so the next day is tried too. */
static void add_snapshots(const struct mirrors *mirrors, const char *name, const char *snapshot,
                          struct strings *addresses)
{
    AUTO_STRINGS dated = {0};
    add_public(name, snapshot, &dated);
    if (!dated.count || (is_configured(mirrors, name) && !strings_contain(addresses, *dated.items)))
        return;
    struct tm moment = {0};
    char next_day[SNAPSHOT_SIZE];
    if (strptime(snapshot, SNAPSHOT_FORMAT, &moment) &&
        gmtime_r(&(time_t){timegm(&moment) + 24L * 60 * 60}, &moment) &&
        strftime(next_day, sizeof next_day, SNAPSHOT_FORMAT, &moment))
        add_public(name, next_day, &dated);
    VECTOR_EACH (address, &dated)
        if (!strings_contain(addresses, *address))
            strings_add(addresses, *address);
}

static bool fetch_from_any(struct mirrors *mirrors, const char *url, struct http_exchange request,
                           struct error *error)
{
    struct url_parts parts;
    if (!url_split(url, &parts) || !slice_skip_prefix(&parts.path, "/") ||
        !stays_inside(parts.path))
        return error_set(error, "'%s' is not of the form mirror://NAME/PATH", url);
    AUTO_FREE char *name = slice_copy(parts.authority);
    AUTO_FREE char *snapshot =
        slice_skip_prefix(&parts.query, "snapshot=") ? slice_copy(parts.query) : NULL;
    if (snapshot && snapshot[strspn(snapshot, "0123456789TZ")] != '\0')
        return error_set(error, "the snapshot in '%s' is not of the form 20250520T000000Z", url);

    bool is_own = !find_known(name) && slice_skip_prefix(&parts.query, "from=");
    AUTO_FREE char *from = is_own ? slice_copy(parts.query) : NULL;
    AUTO_STRINGS addresses = {0};
    if (from ? !mirrors_addresses_from(mirrors, name, from, &addresses, error)
             : !mirrors_addresses(mirrors, name, snapshot, &addresses, error))
        return false;
    struct watched_sink watched = {{watched_write}, request.sink, false};
    request.sink = &watched.sink;
    AUTO_BUFFER earlier = {0};
    bool all_missing = true;
    for (size_t i = 0; i < addresses.count; i++) {
        if (i > 0)
            buffer_format(&earlier, "\n%s", error->message);
        error_clear(error);
        if (fetch_from(mirrors, name, addresses.items[i], parts.path, request, error))
            return true;
        if (watched.used || interrupt_is_requested())
            return false;
        all_missing = all_missing && error->system_code == ENOENT;
        if (snapshot && error->system_code == ENOENT)
            add_snapshots(mirrors, name, snapshot, &addresses);
    }
    AUTO_FREE char *hint = TAKE(error->hint);
    error_set(error, "%s%s", error->message, buffer_text(&earlier));
    error->system_code = all_missing ? ENOENT : 0;
    if (hint)
        return error_hint(error, "%s", hint);
    if (all_missing && snapshot && is_configured(mirrors, name))
        return error_hint(error,
                          "Debian's mirrors drop superseded files; to let its snapshot "
                          "service stand in, add %s=public to the mirrors setting",
                          name);
    return error_hint(error, "choose another place with --mirrors %s=URL", name);
}

bool mirrors_fetch(struct mirrors *mirrors, const char *url, struct sink *sink,
                   struct activity *activity, struct error *error)
{
    return fetch_from_any(mirrors, url, (struct http_exchange){.sink = sink, .activity = activity},
                          error);
}

bool mirrors_fetch_part(struct mirrors *mirrors, const char *url, const char *range,
                        struct sink *sink, struct error *error)
{
    return fetch_from_any(mirrors, url, (struct http_exchange){.sink = sink, .range = range},
                          error);
}
