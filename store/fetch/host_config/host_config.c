#include "store/fetch/host_config/host_config.h"

#include <errno.h>
#include <unistd.h>

#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/process.h"
#include "store/util/text.h"
#include "store/util/user_cache.h"

enum { CONFIGURATION_LIMIT = 1 << 20, ANSWER_LIFETIME = 24 * 60 * 60, IDLE_LIMIT = 60 };

bool host_config_ask(const char *const *arguments, struct buffer *output, struct error *error)
{
    struct process process = {.arguments = arguments, .idle_limit = IDLE_LIMIT};
    if (process_capture(process, output, error))
        return true;
    if (error->system_code != ENOENT)
        return false;
    error_clear(error);
    return true;
}

/* Through another kiln, since this one may be in the middle of evaluating or building. */
bool host_config_ask_pinned(const struct fetch_settings *settings, const char *solver,
                            const char *const *arguments, struct buffer *output,
                            struct error *error)
{
    if (!settings->solver_store)
        return true;
    AUTO_STRINGS command = {0};
    strings_add_words(&command, SLICE("/proc/self/exe run --quiet --file <kiln>"));
    strings_add_owned(&command, text_format("solvers.%s", solver));
    strings_add_owned(&command, text_format("--store=%s", settings->solver_store));
    if (settings->offline)
        strings_add(&command, "--offline");
    strings_add(&command, "--");
    for (; *arguments; arguments++)
        strings_add(&command, *arguments);

    /* Addresses may hold passwords, which other users could read in arguments. */
    AUTO_STRINGS variables = {0};
    AUTO_FREE char *mirrors = strings_join(&settings->mirrors, " ");
    strings_add_owned(&variables, text_format("KILN_MIRRORS=%s", mirrors));
    for (char **variable = environ; *variable; variable++)
        if (!text_starts_with(*variable, "KILN_MIRRORS=") && !text_starts_with(*variable, "UV_"))
            strings_add(&variables, *variable);
    struct process process = {.arguments = (const char *const *)command.items,
                              .environment = (const char *const *)variables.items};
    return process_capture(process, output, error) ||
           error_context(error, "cannot ask the pinned %s for its default address", solver);
}

bool host_config_recall(const char *key, struct buffer *address)
{
    AUTO_ERROR ignored = {0};
    AUTO_FREE char *path = NULL;
    return user_cache_path("addresses", key, &path, &ignored) &&
           user_cache_is_fresh(path, ANSWER_LIFETIME) &&
           host_config_read(path, address, &ignored) && address->length;
}

void host_config_remember(const char *key, const struct buffer *address)
{
    AUTO_ERROR ignored = {0};
    AUTO_FREE char *path = NULL;
    if (address->length && user_cache_path("addresses", key, &path, &ignored))
        file_replace(AT_FDCWD, path, buffer_slice(address), 0600, false, &ignored);
}

bool host_config_read(const char *path, struct buffer *contents, struct error *error)
{
    AUTO_BUFFER raw = {0};
    if (!file_read(AT_FDCWD, path, CONFIGURATION_LIMIT, &raw, error)) {
        int code = error->system_code;
        if (code != ENOENT && code != ENOTDIR && code != EACCES)
            return false;
        error_clear(error);
    }
    struct slice text = buffer_slice(&raw);
    if (memchr(text.data, '\0', text.length))
        return error_set(error, "'%s' is not UTF-8 text; it may have been saved as UTF-16", path);
    slice_skip_prefix(&text, "\xef\xbb\xbf");
    buffer_append_slice(contents, text);
    return true;
}

void host_config_trust(struct host_route *route, struct slice path)
{
    if (path.length == 0)
        path = slice_of(getenv("REQUESTS_CA_BUNDLE") ?: "");
    if (slice_skip_prefix(&path, "~/"))
        route->certificates = text_format("%s/%.*s", getenv("HOME") ?: "", SLICE_PRINT(path));
    else if (path.length)
        route->certificates = slice_copy(path);
}

void host_config_add_path(struct strings *paths, const char *variable, const char *name)
{
    const char *value = getenv(variable);
    if (value && *value)
        strings_add_owned(paths, name ? path_join(value, name) : text_copy(value));
}

void host_config_add_address(struct strings *addresses, struct slice address)
{
    AUTO_BUFFER url = {0};
    address = slice_trim(address);
    if (slice_skip_prefix(&address, "file:") || (address.length && address.data[0] == '/')) {
        slice_skip_prefix(&address, "//");
        buffer_append_text(&url, "file://");
    }
    while (slice_skip_suffix(&address, "/"))
        continue;
    buffer_append_slice(&url, address);
    if (url.length && !strings_contain(addresses, url.data))
        strings_add(addresses, url.data);
}
