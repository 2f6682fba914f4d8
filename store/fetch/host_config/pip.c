/* pip's index settings, from its variables and files in pip's own order. pip itself takes a second
 * to start, so it is asked only for its built-in default. */
#include <ctype.h>
#include <strings.h>

#include "store/fetch/host_config/host_config.h"
#include "store/fetch/package_index.h"
#include "store/util/ini.h"
#include "store/util/text.h"

/* Sections that apply to downloads, weakest first, then the environment. */
enum { IN_GLOBAL, IN_INSTALL, IN_DOWNLOAD, IN_ENVIRONMENT, SCOPE_COUNT };

enum pip_option { INDEX_URL, EXTRA_INDEX_URL, NO_INDEX, FIND_LINKS, CERT, PROXY, OPTION_COUNT };

static const struct {
    const char *key, *variable;
} options[OPTION_COUNT] = {
    [INDEX_URL] = {"index-url", "PIP_INDEX_URL"},
    [EXTRA_INDEX_URL] = {"extra-index-url", "PIP_EXTRA_INDEX_URL"},
    [NO_INDEX] = {"no-index", "PIP_NO_INDEX"},
    [FIND_LINKS] = {"find-links", "PIP_FIND_LINKS"},
    [CERT] = {"cert", "PIP_CERT"},
    [PROXY] = {"proxy", "PIP_PROXY"},
};

struct pip_settings {
    struct buffer values[OPTION_COUNT][SCOPE_COUNT];
};

static void pip_settings_free(struct pip_settings *settings)
{
    for (size_t option = 0; option < OPTION_COUNT; option++)
        for (size_t scope = 0; scope < SCOPE_COUNT; scope++)
            buffer_free(&settings->values[option][scope]);
}

/* pip takes "Index_URL" and "--index-url" for "index-url". */
static char *normalise(struct slice name)
{
    slice_skip_prefix(&name, "--");
    char *text = slice_copy(name);
    for (char *letter = text; *letter; letter++)
        *letter = *letter == '_' ? '-' : (char)tolower((unsigned char)*letter);
    return text;
}

static struct buffer *field_for(struct pip_settings *settings, struct slice section,
                                struct slice key)
{
    static const char *const sections[] = {"global", "install", "download"};
    AUTO_FREE char *section_name = normalise(section), *name = normalise(key);
    for (size_t scope = 0; scope < ARRAY_LENGTH(sections); scope++)
        for (size_t option = 0; option < OPTION_COUNT; option++)
            if (text_equal(section_name, sections[scope]) && text_equal(name, options[option].key))
                return &settings->values[option][scope];
    return NULL;
}

static void read_settings(struct slice text, struct pip_settings *settings)
{
    for (struct ini_reader entry = {.rest = text}; ini_next(&entry);) {
        struct buffer *field = field_for(settings, entry.section, entry.key);
        if (!field)
            continue;
        buffer_truncate(field, 0);
        for (struct slice line; slice_next_line(&entry.value, &line);) {
            line = slice_trim(line);
            if (line.length && !strchr("#;", line.data[0]))
                buffer_format(field, "%.*s ", SLICE_PRINT(line));
        }
    }
}

static void list_files(struct strings *paths)
{
    const char *only = getenv("PIP_CONFIG_FILE");
    if (only && text_equal(only, "/dev/null"))
        return;
    struct slice folders = slice_of(getenv("XDG_CONFIG_DIRS") ?: "/etc/xdg"), folder;
    while (slice_next_field(&folders, ':', &folder))
        strings_add_owned(paths, text_format("%.*s/pip/pip.conf", SLICE_PRINT(folder)));
    strings_add(paths, "/etc/pip.conf");
    host_config_add_path(paths, "HOME", ".pip/pip.conf");
    host_config_add_path(paths, "HOME", ".config/pip/pip.conf");
    host_config_add_path(paths, "XDG_CONFIG_HOME", "pip/pip.conf");
    host_config_add_path(paths, "VIRTUAL_ENV", "pip.conf");
    host_config_add_path(paths, "PIP_CONFIG_FILE", NULL);
}

static struct slice strongest(const struct pip_settings *settings, enum pip_option option)
{
    size_t scope = IN_ENVIRONMENT;
    while (scope > 0 && slice_trim(buffer_slice(&settings->values[option][scope])).length == 0)
        scope--;
    return slice_trim(buffer_slice(&settings->values[option][scope]));
}

static void add_words(struct slice rest, struct strings *addresses)
{
    for (struct slice word; slice_next_word(&rest, &word);)
        host_config_add_address(addresses, word);
}

static bool is_true(struct slice value)
{
    static const char *const words[] = {"1", "y", "yes", "t", "true", "on"};
    for (size_t i = 0; i < ARRAY_LENGTH(words); i++)
        if (value.length == strlen(words[i]) &&
            strncasecmp(value.data, words[i], value.length) == 0)
            return true;
    return false;
}

static bool add_find_links(const struct pip_settings *settings, struct strings *addresses,
                           struct error *error)
{
    AUTO_STRINGS places = {0};
    add_words(strongest(settings, FIND_LINKS), &places);
    VECTOR_EACH (place, &places)
        strings_add_owned(addresses, text_format(FLAT_INDEX "%s", *place));
    return places.count > 0 || error_set(error, "pip is set to no-index, and has no find-links");
}

/* pip and uv tell their default nowhere but in their help, which may wrap in the middle of it. */
static void read_default(const struct buffer *help, struct buffer *address)
{
    const char *option = strstr(buffer_text(help), "--index-url <");
    const char *url = option ? strstr(option, "http") : NULL;
    struct slice rest = url ? (struct slice){url, strcspn(url, ")>")} : SLICE(""), word;
    while (slice_next_word(&rest, &word))
        buffer_append_slice(address, word);
}

static bool add_default(struct strings *addresses, struct error *error)
{
    static const char *const programs[] = {"pip3", "pip"};
    AUTO_FREE char *key = text_format("pip on %s", getenv("PATH") ?: "");
    AUTO_BUFFER address = {0}, help = {0};
    if (!host_config_recall(key, &address)) {
        for (size_t i = 0; i < ARRAY_LENGTH(programs) && help.length == 0; i++) {
            const char *arguments[] = {programs[i], "download", "--help", NULL};
            if (!host_config_ask(arguments, &help, error))
                return false;
        }
        read_default(&help, &address);
        host_config_remember(key, &address);
    }
    host_config_add_address(addresses, slice_of(address.length ? address.data : DEFAULT_INDEX));
    return true;
}

bool host_config_default_index(const struct fetch_settings *settings, struct strings *addresses,
                               struct error *error)
{
    const char *arguments[] = {"uv", "pip", "compile", "--help", NULL};
    AUTO_BUFFER address = {0}, help = {0};
    if (!host_config_recall("uv", &address)) {
        if (!host_config_ask_pinned(settings, "uv", arguments, &help, error))
            return false;
        read_default(&help, &address);
        host_config_remember("uv", &address);
    }
    host_config_add_address(addresses, buffer_slice(&address));
    return true;
}

static bool load_settings(struct pip_settings *settings, struct error *error)
{
    AUTO_STRINGS paths = {0};
    list_files(&paths);
    VECTOR_EACH (path, &paths) {
        AUTO_BUFFER contents = {0};
        if (!host_config_read(*path, &contents, error))
            return false;
        read_settings(buffer_slice(&contents), settings);
    }
    for (size_t option = 0; option < OPTION_COUNT; option++)
        buffer_append_text(&settings->values[option][IN_ENVIRONMENT],
                           getenv(options[option].variable) ?: "");
    return true;
}

bool host_config_pip_route(struct host_route *route, struct error *error)
{
    CLEANUP(pip_settings_free) struct pip_settings settings = {0};
    if (!load_settings(&settings, error))
        return false;
    host_config_trust(route, strongest(&settings, CERT));
    struct slice proxy = strongest(&settings, PROXY);
    if (proxy.length)
        strings_add_owned(&route->proxies, text_format("all=%.*s", SLICE_PRINT(proxy)));
    return true;
}

bool host_config_pip_addresses(const char *name, struct strings *addresses, struct error *error)
{
    (void)name;
    CLEANUP(pip_settings_free) struct pip_settings settings = {0};
    if (!load_settings(&settings, error))
        return false;
    if (is_true(strongest(&settings, NO_INDEX)))
        return add_find_links(&settings, addresses, error);
    add_words(strongest(&settings, INDEX_URL), addresses);
    if (addresses->count == 0 && !add_default(addresses, error))
        return false;
    add_words(strongest(&settings, EXTRA_INDEX_URL), addresses);
    return true;
}
