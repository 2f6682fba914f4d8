/* pip's index settings, from its variables and files in pip's own order. pip itself takes a second
 * to start, so it is asked only for its built-in default. */
#include <ctype.h>

#include "store/fetch/host_config/host_config.h"
#include "store/util/ini.h"
#include "store/util/text.h"

/* Sections that apply to downloads, weakest first, then the environment. */
enum { IN_GLOBAL, IN_INSTALL, IN_DOWNLOAD, IN_ENVIRONMENT, SCOPE_COUNT };

struct pip_settings {
    struct buffer index[SCOPE_COUNT];
    struct buffer extra[SCOPE_COUNT];
};

static void pip_settings_free(struct pip_settings *settings)
{
    for (size_t i = 0; i < SCOPE_COUNT; i++) {
        buffer_free(&settings->index[i]);
        buffer_free(&settings->extra[i]);
    }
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
    for (size_t i = 0; i < ARRAY_LENGTH(sections); i++) {
        if (!text_equal(section_name, sections[i]))
            continue;
        if (text_equal(name, "index-url"))
            return &settings->index[i];
        if (text_equal(name, "extra-index-url"))
            return &settings->extra[i];
    }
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

static void add_strongest(const struct buffer *scopes, struct strings *addresses)
{
    size_t scope = IN_ENVIRONMENT;
    while (scope > 0 && slice_trim(buffer_slice(&scopes[scope])).length == 0)
        scope--;
    struct slice rest = buffer_slice(&scopes[scope]), word;
    while (slice_next_word(&rest, &word))
        host_config_add_address(addresses, word);
}

/* pip tells its default nowhere but in its help, which it may wrap in the middle of the URL. */
static bool add_default(struct strings *addresses, struct error *error)
{
    static const char *const programs[] = {"pip3", "pip"};
    AUTO_BUFFER help = {0};
    for (size_t i = 0; i < ARRAY_LENGTH(programs) && help.length == 0; i++) {
        const char *arguments[] = {programs[i], "download", "--help", NULL};
        if (!host_config_ask(arguments, &help, error))
            return false;
    }
    const char *option = strstr(buffer_text(&help), "--index-url <");
    const char *url = option ? strstr(option, "(default") : NULL;
    if (!url)
        return true;
    AUTO_BUFFER joined = {0};
    url += strlen("(default");
    struct slice rest = {url, strcspn(url, ")")}, word;
    while (slice_next_word(&rest, &word))
        buffer_append_slice(&joined, word);
    host_config_add_address(addresses, buffer_slice(&joined));
    return true;
}

bool host_config_pip_addresses(const char *name, struct strings *addresses, struct error *error)
{
    (void)name;
    CLEANUP(pip_settings_free) struct pip_settings settings = {0};
    AUTO_STRINGS paths = {0};
    list_files(&paths);
    VECTOR_EACH (path, &paths) {
        AUTO_BUFFER contents = {0};
        if (!host_config_read(*path, &contents, error))
            return false;
        read_settings(buffer_slice(&contents), &settings);
    }
    buffer_append_text(&settings.index[IN_ENVIRONMENT], getenv("PIP_INDEX_URL") ?: "");
    buffer_append_text(&settings.extra[IN_ENVIRONMENT], getenv("PIP_EXTRA_INDEX_URL") ?: "");

    add_strongest(settings.index, addresses);
    if (addresses->count == 0 && !add_default(addresses, error))
        return false;
    add_strongest(settings.extra, addresses);
    return true;
}
