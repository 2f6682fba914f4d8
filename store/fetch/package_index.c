#include "store/fetch/package_index.h"

#include <ctype.h>
#include <errno.h>
#include <strings.h>

#include "store/fetch/url.h"
#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"

enum { PAGE_LIMIT = 64 << 20 };

#define BLANKS " \t\r\n\f"

/* The project's name is in lower case, with each run of "-_." as one dash. */
static char *page_address(const char *index, struct slice project)
{
    if (text_starts_with(index, FLAT_INDEX))
        return text_copy(index + strlen(FLAT_INDEX));
    AUTO_BUFFER url = {0};
    buffer_format(&url, "%s/", index);
    for (size_t i = 0; i < project.length; i++) {
        if (!strchr("-_.", project.data[i]))
            buffer_append_char(&url, (char)tolower((unsigned char)project.data[i]));
        else if (url.data[url.length - 1] != '-')
            buffer_append_char(&url, '-');
    }
    buffer_append_char(&url, '/');
    return buffer_take(&url);
}

/* Takes a character reference off the front, if it stands for ASCII, as all of a URL is. */
static char take_reference(struct slice *rest)
{
    static const char *const named[] = {
        "&&amp;",    "'&apos;",   "*&ast;",    ":&colon;",  ",&comma;", "@&commat;",
        "$&dollar;", "=&equals;", "!&excl;",   ">&gt;",     "(&lpar;",  "_&lowbar;",
        "<&lt;",     "#&num;",    "%&percnt;", ".&period;", "+&plus;",  "?&quest;",
        "\"&quot;",  ")&rpar;",   ";&semi;",   "/&sol;",    "&&AMP;",   "_&UnderBar;"};
    for (size_t i = 0; i < ARRAY_LENGTH(named); i++)
        if (slice_skip_prefix(rest, named[i] + 1))
            return named[i][0];
    struct slice number = *rest;
    if (!slice_skip_prefix(&number, "&#"))
        return 0;
    bool is_hex = slice_skip_prefix(&number, "x") || slice_skip_prefix(&number, "X");
    if (number.length == 0 || !isxdigit((unsigned char)*number.data))
        return 0;
    char *end = NULL;
    unsigned long code = strtoul(number.data, &end, is_hex ? 16 : 10);
    if (code == 0 || code > '~')
        return 0;
    *rest = (struct slice){end, number.length - (size_t)(end - number.data)};
    slice_skip_prefix(rest, ";");
    return (char)code;
}

static char *decode_references(struct slice rest)
{
    AUTO_BUFFER text = {0};
    while (rest.length) {
        char byte = *rest.data == '&' ? take_reference(&rest) : '\0';
        if (!byte) {
            byte = *rest.data++;
            rest.length--;
        }
        buffer_append_char(&text, byte);
    }
    return buffer_take(&text);
}

static bool is_word(struct slice name, const char *word)
{
    return name.length == strlen(word) && strncasecmp(name.data, word, name.length) == 0;
}

struct html_tag {
    struct slice name;
    struct slice href; /* `data` is NULL if it has none */
    bool yanked;
};

/* Starts after the "<", and returns where the tag ends. */
static const char *read_tag(const char *at, struct html_tag *tag)
{
    *tag = (struct html_tag){.name = {at, strcspn(at, BLANKS "/>")}};
    at += tag->name.length;
    while (*(at += strspn(at, BLANKS "/")) && *at != '>') {
        struct slice key = {at, strcspn(at, BLANKS "/>=")}, value = SLICE("");
        at += key.length;
        at += strspn(at, BLANKS);
        if (*at == '=') {
            at += 1 + strspn(at + 1, BLANKS);
            const char *ends = *at == '"' ? "\"" : *at == '\'' ? "'" : BLANKS ">";
            bool quoted = !ends[1];
            value = (struct slice){at + quoted, strcspn(at + quoted, ends)};
            at = value.data + value.length;
            at += quoted && *at;
        }
        if (is_word(key, "href") && !tag->href.data)
            tag->href = slice_trim(value);
        tag->yanked = tag->yanked || is_word(key, "data-yanked");
    }
    return at;
}

/* A link to the host of the page is followed with the page's password, as pip and uv do. */
static char *with_credentials(const char *url, const char *page)
{
    struct url_parts ours, theirs;
    if (!url_split(page, &ours) || !url_split(url, &theirs))
        return text_copy(url);
    const char *at = memrchr(ours.authority.data, '@', ours.authority.length);
    size_t length = at ? (size_t)(at + 1 - ours.authority.data) : 0;
    struct slice host = {ours.authority.data + length, ours.authority.length - length};
    if (!slice_equal(ours.scheme, theirs.scheme) || !slice_equal(host, theirs.authority))
        return text_copy(url);
    return text_format("%.*s://%.*s%s", SLICE_PRINT(ours.scheme), (int)length, ours.authority.data,
                       theirs.authority.data);
}

/* A server may not send us to this machine's own files. */
static void add_file(json_t *files, const char *page, const char *base, const char *link,
                     const char *name, bool yanked)
{
    AUTO_FREE char *url = url_resolve(base, slice_of(link));
    AUTO_FREE char *path = url_decode((struct slice){url, strcspn(url, "?")});
    name = name ?: path_base_name(path);
    if ((!url_has_scheme(url, "file") || url_has_scheme(page, "file")) &&
        !json_object_get(files, name))
        json_object_set_new(files, name, json_pack("{ss sb}", "url", url, "yanked", yanked));
}

static void parse_html(const char *at, const char *page, json_t *files)
{
    AUTO_FREE char *base = NULL;
    while (at && (at = strchr(at, '<'))) {
        if (text_starts_with(at, "<!--")) {
            at = strstr(at, "-->");
            continue;
        }
        struct html_tag tag;
        at = read_tag(at + 1, &tag);
        AUTO_FREE char *link = tag.href.data ? decode_references(tag.href) : NULL;
        if (link && is_word(tag.name, "a")) {
            add_file(files, page, base ?: page, link, NULL, tag.yanked);
        } else if (link && !base && is_word(tag.name, "base")) {
            AUTO_FREE char *url = url_resolve(page, slice_of(link));
            bool is_folder = text_ends_with(link, "/") && !text_ends_with(url, "/");
            base = text_format("%s%s", url, is_folder ? "/" : "");
        }
    }
}

json_t *package_index_parse(struct slice page, const char *base)
{
    json_t *files = json_object();
    AUTO_JSON *parsed = json_loadb(page.data, page.length, 0, NULL);
    AUTO_FREE char *html = parsed ? NULL : slice_copy(page);
    parse_html(html, base, files);
    JSON_EACH (file, json_object_get(parsed, "files")) {
        const json_t *yanked = json_object_get(file, "yanked");
        if (json_text_at(file, "url"))
            add_file(files, base, base, json_text_at(file, "url"), json_text_at(file, "filename"),
                     json_is_true(yanked) || json_is_string(yanked));
    }
    return files;
}

static bool list_local(const char *url, json_t **files, struct error *error)
{
    AUTO_FREE char *path = NULL;
    if (!url_file_path(url, &path, error))
        return false;
    AUTO_FREE char *inside = path_join(path, "index.html");
    AUTO_FREE char *folder = text_format("%s/", url);
    AUTO_STRINGS names = {0};
    AUTO_BUFFER page = {0};
    AUTO_ERROR absent = {0};
    if (file_read(AT_FDCWD, path, PAGE_LIMIT, &page, &absent)) {
        *files = package_index_parse(buffer_slice(&page), url);
    } else if (directory_list(AT_FDCWD, path, &names, &absent)) {
        file_read(AT_FDCWD, inside, PAGE_LIMIT, &page, &absent);
        *files = package_index_parse(buffer_slice(&page), folder);
    }
    VECTOR_EACH (name, &names) {
        AUTO_BUFFER link = {0};
        url_append_encoded(&link, slice_of(*name), "+");
        add_file(*files, folder, folder, link.data, *name, false);
    }
    return true;
}

bool package_index_list(struct http_client *http, const char *index, struct slice project,
                        json_t **files, struct error *error)
{
    AUTO_FREE char *url = page_address(index, project);
    *files = NULL;
    if (url_has_scheme(url, "file"))
        return list_local(url, files, error);
    AUTO_BUFFER page = {0}, base = {0};
    struct buffer_sink sink = buffer_sink(&page, PAGE_LIMIT);
    struct http_exchange exchange = {
        .url = url,
        .headers = (const char *const[]){"Accept: application/vnd.pypi.simple.v1+json, "
                                         "application/vnd.pypi.simple.v1+html;q=0.2, "
                                         "text/html;q=0.1",
                                         NULL},
        .sink = &sink.sink,
        .final_url = &base,
        .compressible = true,
        .optional = true,
    };
    if (!http_send(http, &exchange, error))
        return false;
    if (exchange.found)
        *files = package_index_parse(buffer_slice(&page), base.data);
    return true;
}

bool package_index_locate(struct http_client *http, const char *index, struct slice path,
                          char **url, struct error *error)
{
    struct slice project, file;
    if (!slice_cut(path, '/', &project, &file) || project.length == 0)
        return error_set(error, "expected mirror://pypi/PROJECT/FILE");
    AUTO_JSON *files = NULL;
    if (!package_index_list(http, index, project, &files, error))
        return false;
    AUTO_FREE char *page = page_address(index, project);
    AUTO_FREE char *name = url_decode(file);
    const char *link = json_text_at(json_object_get(files, name), "url");
    if (link || !files) {
        *url = link ? with_credentials(link, page)
                    : text_format("%s%s%.*s", page, text_ends_with(page, "/") ? "" : "/",
                                  SLICE_PRINT(file));
        return true;
    }
    AUTO_FREE char *shown = url_redact(page);
    error_set(error, "'%s' does not list %s", shown, name);
    error->system_code = ENOENT;
    return false;
}
