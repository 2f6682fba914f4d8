#include "src/project/toml_text.h"

#include "store/util/text.h"

#define BARE_KEY "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"

/* A scalar of JSON is one of TOML. */
static void append_value(struct buffer *text, const json_t *value)
{
    const char *separator = "";
    if (json_is_array(value)) {
        buffer_append_char(text, '[');
        JSON_EACH (item, value) {
            buffer_append_text(text, item_index ? ", " : "");
            append_value(text, item);
        }
        buffer_append_char(text, ']');
    } else if (json_is_object(value)) {
        buffer_append_text(text, "{ ");
        JSON_EACH_MEMBER (key, member, value) {
            buffer_append_text(text, separator);
            toml_append_pair(text, key, member);
            separator = ", ";
        }
        buffer_append_text(text, " }");
    } else {
        AUTO_FREE char *scalar = json_dumps(value, JSON_ENCODE_ANY);
        buffer_append_text(text, scalar ?: "\"\"");
    }
}

static void append_key(struct buffer *text, const char *key)
{
    AUTO_JSON *quoted = json_string(key);
    if (*key && !key[strspn(key, BARE_KEY)])
        buffer_append_text(text, key);
    else
        append_value(text, quoted);
}

void toml_append_pair(struct buffer *text, const char *key, const json_t *value)
{
    append_key(text, key);
    buffer_append_text(text, " = ");
    append_value(text, value);
}

static const char *skip_blanks(const char *at)
{
    while (*(at += strspn(at, " \t\r\n")) == '#')
        at += strcspn(at, "\n");
    return at;
}

static const char *skip_string(const char *at)
{
    char quote[4] = {*at};
    if (at[1] == *at && at[2] == *at)
        memset(quote, *at, 3);
    for (at += strlen(quote); *at && !text_starts_with(at, quote); at++)
        at += *at == '\\' && quote[0] == '"' && at[1];
    return *at && quote[1] ? at + strspn(at, quote) : at + (*at != '\0');
}

/* Stops before a comma, a closing bracket, a comment or the end of the line. */
static const char *skip_value(const char *at)
{
    const char *end = at;
    for (size_t depth = 0; *at && (depth || !strchr(",]}#\r\n", *at));) {
        depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
        bool is_blank = *at == ' ' || *at == '\t';
        at = *at == '"' || *at == '\'' ? skip_string(at)
             : *at == '#'              ? at + strcspn(at, "\n")
                                       : at + 1;
        end = is_blank ? end : at;
    }
    return end;
}

/* What a walk through the document has learnt about one path. */
struct toml_search {
    const char *const *path;
    size_t length;
    const char *key, *value, *value_end; /* of the path itself; NULL if it is absent */
    /* Else the nearest place for it: after the last pair of the deepest table that it would be in.
     */
    const char *place;
    size_t table_depth;    /* how many keys of the path that table stands for */
    bool is_inline;        /* then `place` is just after its "{" */
    bool parent_is_dotted; /* so no header may name the path's parent */
};

/* Reads a dotted key. `*matched` counts the keys of the path so far, or is SIZE_MAX once off it. */
static const char *read_key(const struct toml_search *search, const char *at, size_t *matched,
                            size_t *furthest)
{
    for (;; at++) {
        at += strspn(at, " \t");
        bool quoted = *at == '"' || *at == '\'';
        const char *end = quoted ? skip_string(at) : at + strspn(at, BARE_KEY);
        struct slice key = {at + quoted,
                            end - at > quoted ? (size_t)(end - at) - 2 * (size_t)quoted : 0};
        *matched = *matched < search->length && slice_is(key, search->path[*matched]) ? *matched + 1
                                                                                      : SIZE_MAX;
        *furthest = *matched == SIZE_MAX ? *furthest : *matched;
        at = end + strspn(end, " \t");
        if (*at != '.')
            return at;
    }
}

static void offer_place(struct toml_search *search, const char *place, size_t depth, bool is_inline)
{
    if (depth < search->length && depth >= search->table_depth) {
        search->place = place;
        search->table_depth = depth;
        search->is_inline = is_inline;
    }
}

static const char *walk_pair(struct toml_search *search, const char *at, size_t matched)
{
    size_t table = matched, furthest = 0;
    const char *key = at;
    at = read_key(search, at, &matched, &furthest);
    at += *at == '=';
    at += strspn(at, " \t");
    const char *end = skip_value(at);
    search->parent_is_dotted |= furthest > table && furthest + 1 == search->length;
    if (matched == search->length) {
        search->key = key;
        search->value = at;
        search->value_end = end;
    } else if (matched != SIZE_MAX && *at == '{') {
        offer_place(search, at + 1, matched, true);
        for (at = skip_blanks(at + 1); at < end && *at != '}'; at = skip_blanks(at + (*at == ',')))
            at = skip_blanks(walk_pair(search, at, matched));
    }
    return end > key ? end : key + 1;
}

static struct toml_search find(const struct buffer *document, const char *const *path)
{
    const char *at = buffer_text(document);
    at += text_starts_with(at, "\xef\xbb\xbf") ? 3 : 0;
    struct toml_search search = {path, .place = at};
    while (path[search.length])
        search.length++;
    size_t table = 0, furthest = 0;
    while (*(at = skip_blanks(at))) {
        if (*at == '[') {
            table = at[1] == '[' ? SIZE_MAX : 0;
            at = read_key(&search, at + strspn(at, "["), &table, &furthest);
        } else {
            at = walk_pair(&search, at, table);
        }
        at += strcspn(at, "\r\n");
        offer_place(&search, at, table, false);
    }
    return search;
}

static void splice(struct buffer *document, const char *start, const char *end, const char *text)
{
    const char *whole = buffer_text(document);
    struct buffer edited = {0};
    buffer_append(&edited, whole, (size_t)(start - whole));
    buffer_append_text(&edited, text);
    buffer_append_text(&edited, end);
    buffer_free(document);
    *document = edited;
}

static const char *line_end_of(const struct buffer *document)
{
    return strstr(buffer_text(document), "\r\n") ? "\r\n" : "\n";
}

static void append_keys(struct buffer *text, const char *const *keys, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        buffer_append_text(text, i ? "." : "");
        append_key(text, keys[i]);
    }
}

static void insert(struct buffer *document, const struct toml_search *search, const char *value)
{
    const char *newline = line_end_of(document), *place = search->place;
    size_t depth = search->table_depth;
    AUTO_BUFFER text = {0};
    if (depth + 1 < search->length && !search->is_inline && !search->parent_is_dotted) {
        depth = search->length - 1;
        place = buffer_text(document) + document->length;
        buffer_format(&text, "%s%s[", text_ends_with(buffer_text(document), "\n") ? "" : newline,
                      newline);
        append_keys(&text, search->path, depth);
        buffer_append_char(&text, ']');
    }
    bool is_last = !*place;
    buffer_append_text(&text, search->is_inline ? " " : newline);
    append_keys(&text, search->path + depth, search->length - depth);
    buffer_format(&text, " = %s%s", value,
                  search->is_inline ? (*skip_blanks(place) == '}' ? " " : ",")
                  : is_last         ? newline
                                    : "");
    splice(document, place, place, text.data);
}

static const char *line_start(const struct buffer *document, const char *at)
{
    const char *newline = memrchr(document->data, '\n', (size_t)(at - document->data));
    return newline ? newline + 1 : document->data;
}

static bool starts_line(const struct buffer *document, const char *at)
{
    const char *start = line_start(document, at);
    return start + strspn(start, " \t") == at;
}

/* What has a line to itself takes the line with it, and the comment there. */
static void remove_item(struct buffer *document, const char *start, const char *end)
{
    bool has_comma =
        *skip_blanks(end) == ',' && !memchr(end, '#', (size_t)(skip_blanks(end) - end));
    end = has_comma ? skip_blanks(end) + 1 : end;
    end += strspn(end, " \t");
    if (starts_line(document, start) && strchr("#\r\n", *end)) {
        start = line_start(document, start);
        end += strcspn(end, "\n");
        end += *end != '\0';
    } else if (!has_comma && start - document->data >= 2 && text_starts_with(start - 2, ", ")) {
        start -= 2;
    }
    splice(document, start, end, "");
}

/* `last` and `last_end` are the last item's; `closing` is at the "]". */
static void append_item(struct buffer *document, const char *last, const char *last_end,
                        const char *closing, const char *item)
{
    const char *newline = line_end_of(document);
    bool has_comma = last && *skip_blanks(last_end) == ',';
    AUTO_BUFFER text = {0};
    if (!starts_line(document, closing)) {
        buffer_format(&text, "%s%s", last ? ", " : "", item);
        splice(document, last ? last_end : closing, last ? last_end : closing, text.data);
        return;
    }
    const char *line = line_start(document, closing), *from = last ? last_end : line;
    struct slice indent = SLICE("    ");
    if (last && starts_line(document, last))
        indent =
            (struct slice){line_start(document, last), (size_t)(last - line_start(document, last))};
    buffer_format(&text, "%s%.*s%.*s%s%s%s", last && !has_comma ? "," : "", (int)(line - from),
                  from, SLICE_PRINT(indent), item, has_comma || !last ? "," : "", newline);
    splice(document, from, line, text.data);
}

bool toml_edit_array(struct buffer *document, const char *const *path, size_t index,
                     const json_t *value, struct error *error)
{
    struct toml_search search = find(document, path);
    AUTO_BUFFER item = {0};
    if (value)
        append_value(&item, value);
    if (!search.value) {
        const char *newline = search.is_inline ? "" : line_end_of(document);
        AUTO_FREE char *array = text_format("[%s%s%s,%s]", newline, *newline ? "    " : "",
                                            buffer_text(&item), newline);
        if (value)
            insert(document, &search, array);
        return true;
    }
    if (*search.value != '[')
        return error_set(error, "'%s' is not an array", path[search.length - 1]);
    const char *at = skip_blanks(search.value + 1), *last = NULL, *last_end = NULL;
    for (; *at && *at != ']' && (last_end = skip_value(at)) > at; index--) {
        last = at;
        if (index == 0) {
            if (value)
                splice(document, last, last_end, item.data);
            else
                remove_item(document, last, last_end);
            return true;
        }
        at = skip_blanks(last_end);
        at = skip_blanks(at + (*at == ','));
    }
    if (*at != ']')
        return error_set(error, "'%s' is not an array", path[search.length - 1]);
    if (value)
        append_item(document, last, last_end, at, item.data);
    return true;
}

void toml_set(struct buffer *document, const char *const *path, const json_t *value)
{
    struct toml_search search = find(document, path);
    AUTO_BUFFER text = {0};
    if (value)
        append_value(&text, value);
    if (value && search.value)
        splice(document, search.value, search.value_end, text.data);
    else if (value)
        insert(document, &search, text.data);
    else if (search.value && starts_line(document, search.key))
        remove_item(document, search.key, search.value_end);
}
