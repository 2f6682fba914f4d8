#include "store/fetch/host_config/host_config.h"

#include <errno.h>

#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/process.h"
#include "store/util/text.h"

enum { CONFIGURATION_LIMIT = 1 << 20 };

bool host_config_ask(const char *const *arguments, struct buffer *output, struct error *error)
{
    if (process_capture((struct process){.arguments = arguments}, output, error))
        return true;
    if (error->system_code != ENOENT)
        return false;
    error_clear(error);
    return true;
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
