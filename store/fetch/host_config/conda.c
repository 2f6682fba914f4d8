/* A channel's address by conda's and mamba's rules. Their files are read directly, since conda
 * takes seconds to start and is often not on PATH; micromamba is asked when the files say nothing.
 */
#include "store/fetch/host_config/host_config.h"
#include "store/util/file.h"
#include "store/util/json.h"
#include "store/util/path.h"
#include "store/util/text.h"
#include "store/util/yaml.h"

static void list_folder(struct strings *paths, const char *folder)
{
    strings_add_owned(paths, path_join(folder, ".condarc"));
    strings_add_owned(paths, path_join(folder, "condarc"));
    AUTO_FREE char *parts = path_join(folder, "condarc.d");
    AUTO_STRINGS names = {0};
    AUTO_ERROR absent = {0};
    directory_list(AT_FDCWD, parts, &names, &absent);
    VECTOR_EACH (name, &names) {
        if (text_ends_with(*name, ".yml") || text_ends_with(*name, ".yaml"))
            strings_add_owned(paths, path_join(parts, *name));
    }
    strings_add_owned(paths, path_join(folder, ".mambarc"));
}

/* Weakest first. */
static void list_files(struct strings *paths)
{
    AUTO_STRINGS folders = {0};
    strings_add(&folders, "/etc/conda");
    strings_add(&folders, "/var/lib/conda");
    const char *program = getenv("CONDA_EXE"); /* ROOT/bin/conda */
    if (program && *program)
        strings_add_owned(&folders,
                          text_format("%.*s..", (int)(path_base_name(program) - program), program));
    host_config_add_path(&folders, "CONDA_ROOT", NULL);
    host_config_add_path(&folders, "MAMBA_ROOT_PREFIX", NULL);
    host_config_add_path(&folders, "XDG_CONFIG_HOME", "conda");
    host_config_add_path(&folders, "HOME", ".config/conda");
    host_config_add_path(&folders, "HOME", ".conda");
    VECTOR_EACH (folder, &folders)
        list_folder(paths, *folder);
    host_config_add_path(paths, "HOME", ".condarc");
    host_config_add_path(paths, "HOME", ".mambarc");
    host_config_add_path(paths, "CONDA_PREFIX", ".condarc");
    host_config_add_path(paths, "CONDARC", NULL);
    host_config_add_path(paths, "MAMBARC", NULL);
}

/* Later values replace earlier ones, but maps merge, and lists of channels add up. */
static bool merge(json_t *settings, struct slice text, const char *name, struct error *error)
{
    json_auto_t *more = NULL;
    if (text.length && !yaml_read(text, name, &more, error))
        return false;
    if (json_is_object(more)) {
        json_array_extend(json_object_get(more, "channels"), json_object_get(settings, "channels"));
        json_object_update_recursive(settings, more);
    }
    return true;
}

static void merge_environment(json_t *settings)
{
    static const char *const variables[][2] = {{"CONDA_CHANNEL_ALIAS", "channel_alias"},
                                               {"MAMBA_CHANNEL_ALIAS", "channel_alias"},
                                               {"CONDA_SSL_VERIFY", "ssl_verify"},
                                               {"MAMBA_SSL_VERIFY", "ssl_verify"}};
    for (size_t i = 0; i < ARRAY_LENGTH(variables); i++) {
        const char *value = getenv(variables[i][0]);
        if (value && *value)
            json_object_set_new(settings, variables[i][1], json_string(value));
    }
    json_t *channels = json_array();
    struct slice rest = slice_of(getenv("CONDA_CHANNELS") ?: ""), channel;
    while (slice_next_field(&rest, ',', &channel))
        json_array_append_new(channels, json_stringn(channel.data, channel.length));
    json_array_extend(channels, json_object_get(settings, "channels"));
    json_object_set_new(settings, "channels", channels);
}

/* Tokens are usually kept out of the file, as ${NAME} or $NAME. */
static char *expand(const char *text)
{
    static const char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";
    AUTO_BUFFER expanded = {0};
    while (*text) {
        bool braced = text[0] == '$' && text[1] == '{';
        size_t length = text[0] == '$' ? strspn(text + 1 + braced, letters) : 0;
        AUTO_FREE char *name = slice_copy((struct slice){text + 1 + braced, length});
        const char *value = length && (!braced || text[2 + length] == '}') ? getenv(name) : NULL;
        if (value) {
            buffer_append_text(&expanded, value);
            text += 1 + length + 2 * braced;
        } else {
            buffer_append_char(&expanded, *text++);
        }
    }
    return buffer_take(&expanded);
}

/* `value` is a channel's address if `channel` is NULL, else that of the folder above it. */
static void add(struct strings *addresses, const json_t *value, const char *channel)
{
    if (!json_string_length(value))
        return;
    AUTO_FREE char *expanded = expand(json_string_value(value));
    struct slice root = slice_trim(slice_of(expanded));
    slice_skip_suffix(&root, "/");
    AUTO_FREE char *address = text_format("%.*s/%s", SLICE_PRINT(root), channel ?: "");
    host_config_add_address(addresses, slice_of(address));
}

static void choose(const json_t *settings, const char *channel, struct strings *addresses)
{
    size_t index = 0;
    json_t *item = NULL;
    json_array_foreach (json_object_get(json_object_get(settings, "mirrored_channels"), channel),
                        index, item)
        add(addresses, item, NULL);

    AUTO_FREE char *folder = text_format("/%s", channel);
    json_array_foreach (json_object_get(settings, "channels"), index, item) {
        struct slice url = slice_trim(slice_of(json_string_value(item) ?: ""));
        slice_skip_suffix(&url, "/");
        if (slice_skip_suffix(&url, folder) && memchr(url.data, '/', url.length))
            add(addresses, item, NULL);
    }
    if (addresses->count == 0)
        add(addresses, json_object_get(json_object_get(settings, "custom_channels"), channel),
            channel);
    if (addresses->count == 0)
        add(addresses, json_object_get(settings, "channel_alias"), channel);
}

static bool load_settings(json_t *settings, struct error *error)
{
    AUTO_STRINGS paths = {0};
    list_files(&paths);
    VECTOR_EACH (path, &paths) {
        AUTO_BUFFER contents = {0};
        if (!host_config_read(*path, &contents, error) ||
            !merge(settings, buffer_slice(&contents), *path, error))
            return false;
    }
    merge_environment(settings);
    return true;
}

bool host_config_conda_route(struct host_route *route, struct error *error)
{
    json_auto_t *settings = json_object();
    if (!load_settings(settings, error))
        return false;
    /* Its other values are words, such as "false", "truststore" and "<system>". */
    AUTO_FREE char *trusted =
        expand(json_text_at(settings, "ssl_verify") ?: json_text_at(settings, "verify_ssl") ?: "");
    host_config_trust(route, slice_of(strpbrk(trusted, "/.") ? trusted : ""));
    JSON_EACH_MEMBER (key, value, json_object_get(settings, "proxy_servers")) {
        AUTO_FREE char *proxy = expand(json_string_value(value) ?: "");
        /* Anything but an address, such as "false", means that there is to be no proxy. */
        strings_add_owned(&route->proxies,
                          text_format("%s=%s", key, strpbrk(proxy, ":.") ? proxy : ""));
    }
    return true;
}

bool host_config_conda_addresses(const char *channel, struct strings *addresses,
                                 struct error *error)
{
    json_auto_t *settings = json_object();
    if (!load_settings(settings, error))
        return false;
    choose(settings, channel, addresses);
    if (addresses->count)
        return true;

    const char *arguments[] = {
        getenv("MAMBA_EXE") ?: "micromamba", "config", "list", "--all", "--json", NULL};
    AUTO_BUFFER output = {0};
    if (!host_config_ask(arguments, &output, error))
        return false;
    json_auto_t *defaults = json_loads(buffer_text(&output), 0, NULL);
    if (!defaults && output.length)
        return error_set(error, "%s did not print its settings as JSON", arguments[0]);
    choose(defaults, channel, addresses);
    return true;
}

bool host_config_default_channel(const struct fetch_settings *settings, const char *channel,
                                 struct strings *addresses, struct error *error)
{
    const char *arguments[] = {"micromamba", "config", "list", "--no-rc", "--all", "--json", NULL};
    AUTO_BUFFER alias = {0}, output = {0};
    if (!host_config_recall("micromamba", &alias)) {
        if (!host_config_ask_pinned(settings, "micromamba", arguments, &output, error))
            return false;
        json_auto_t *defaults = json_loads(buffer_text(&output), 0, NULL);
        buffer_append_text(&alias,
                           json_string_value(json_object_get(defaults, "channel_alias")) ?: "");
        host_config_remember("micromamba", &alias);
    }
    json_auto_t *value = json_string(buffer_text(&alias));
    add(addresses, value, channel);
    return true;
}
