#include "store/fetch/package_index.h"

#include <ctype.h>
#include <errno.h>

#include "store/fetch/url.h"
#include "store/util/path.h"
#include "store/util/text.h"

enum { PAGE_LIMIT = 64 << 20 };

/* Lower case, with each run of "-_." as one dash. */
static void append_project(struct buffer *url, struct slice project)
{
    for (size_t i = 0; i < project.length; i++) {
        if (!strchr("-_.", project.data[i]))
            buffer_append_char(url, (char)tolower((unsigned char)project.data[i]));
        else if (url->data[url->length - 1] != '-')
            buffer_append_char(url, '-');
    }
}

/* The next link's target, with the entities that turn up in URLs undone; NULL after the last. */
static char *next_link(const char **page)
{
    const char *text = strcasestr(*page, "href=");
    if (!text)
        return NULL;
    text += strlen("href=");
    const char *ends = *text == '"' ? "\"" : *text == '\'' ? "'" : " \t\r\n>";
    text += *text == ends[0];
    struct slice rest = {text, strcspn(text, ends)};
    *page = text + rest.length;

    AUTO_BUFFER link = {0};
    while (rest.length) {
        if (slice_skip_prefix(&rest, "&amp;")) {
            buffer_append_char(&link, '&');
        } else if (slice_skip_prefix(&rest, "&#43;")) {
            buffer_append_char(&link, '+');
        } else {
            buffer_append_char(&link, *rest.data++);
            rest.length--;
        }
    }
    return buffer_take(&link);
}

static bool names_file(const char *link, const char *file)
{
    AUTO_FREE char *path = url_decode((struct slice){link, strcspn(link, "?#")});
    return text_equal(path_base_name(path), file);
}

char *package_index_find_link(const char *page, const char *base, const char *file)
{
    for (;;) {
        AUTO_FREE char *link = next_link(&page);
        if (!link)
            return NULL;
        AUTO_FREE char *url = names_file(link, file) ? url_resolve(base, slice_of(link)) : NULL;
        /* A server may not send us to this machine's own files. */
        if (url && !url_has_scheme(url, "file"))
            return TAKE(url);
    }
}

bool package_index_locate(struct http_client *http, const char *index, struct slice path,
                          char **url, struct error *error)
{
    struct slice project, file;
    if (!slice_cut(path, '/', &project, &file) || project.length == 0)
        return error_set(error, "expected mirror://pypi/PROJECT/FILE");
    AUTO_BUFFER folder = {0}, page = {0}, base = {0};
    buffer_format(&folder, "%s/", index);
    append_project(&folder, project);
    buffer_append_char(&folder, '/');

    struct buffer_sink sink = buffer_sink(&page, PAGE_LIMIT);
    struct http_exchange exchange = {
        .url = folder.data,
        .headers = (const char *const[]){"Accept: text/html", NULL},
        .sink = &sink.sink,
        .final_url = &base,
        .optional = true,
    };
    if (!url_has_scheme(index, "file") && !http_send(http, &exchange, error))
        return false;
    if (!exchange.found) {
        *url = text_format("%s%.*s", folder.data, SLICE_PRINT(file));
        return true;
    }

    AUTO_FREE char *name = url_decode(file);
    *url = package_index_find_link(buffer_text(&page), base.data, name);
    if (*url)
        return true;
    AUTO_FREE char *shown = url_redact(folder.data);
    error_set(error, "'%s' does not list %s", shown, name);
    error->system_code = ENOENT;
    return false;
}
