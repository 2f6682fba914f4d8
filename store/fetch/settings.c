#include "store/fetch/settings.h"

#include <strings.h>

#include "store/fetch/url.h"
#include "store/util/text.h"

const char *fetch_settings_proxy(const struct fetch_settings *settings, const char *url)
{
    struct url_parts parts;
    if (!settings->proxies.count || !url_split(url, &parts))
        return NULL;
    const char *at = memrchr(parts.authority.data, '@', parts.authority.length);
    const char *host = at ? at + 1 : parts.authority.data;
    AUTO_FREE char *by_host =
        text_format("%.*s://%.*s=", SLICE_PRINT(parts.scheme), (int)strcspn(host, ":/?#"), host);
    AUTO_FREE char *by_scheme = text_format("%.*s=", SLICE_PRINT(parts.scheme));
    const char *keys[] = {by_host, by_scheme, "all="};
    for (size_t i = 0; i < ARRAY_LENGTH(keys); i++)
        VECTOR_EACH (entry, &settings->proxies)
            if (strncasecmp(*entry, keys[i], strlen(keys[i])) == 0)
                return *entry + strlen(keys[i]);
    return NULL;
}
