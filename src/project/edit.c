/* The evaluator has said where each attribute is defined and what it holds, so this only has to
 * step over strings and comments. */
#include "src/project/edit.h"

#include <ctype.h>

#include "store/util/map.h"
#include "store/util/text.h"

#define IDENTIFIER "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-'"

struct list_syntax {
    const char *opening; /* just after the "[" */
    const char *closing; /* at the "]" */
    VECTOR(struct slice) items;
};

static void list_syntax_free(struct list_syntax *list)
{
    free(list->items.items);
}

static const char *skip_blanks(const char *at)
{
    for (;;) {
        at += strspn(at, " \t\r\n");
        if (*at == '#')
            at += strcspn(at, "\r\n");
        else if (text_starts_with(at, "/*") && strstr(at + 2, "*/"))
            at = strstr(at + 2, "*/") + 2;
        else
            return at;
    }
}

/* What follows a plain string at `at`, or NULL. */
static const char *skip_string(const char *at)
{
    for (at++; *at != '"'; at += *at == '\\' && at[1] ? 2 : 1)
        if (!*at || text_starts_with(at, "${"))
            return NULL;
    return at + 1;
}

/* Where the value of an attribute such as "requests.conda" starts, if a binding of its own defines
 * it; else NULL. */
static const char *find_value(const struct project *project, const char *path)
{
    const json_t *offset = json_object_get(project->offsets, path);
    const char *at = offset ? project->nix.text.data + json_integer_value(offset) : NULL;
    AUTO_BUFFER written = {0};
    for (; at; at = skip_blanks(at + 1)) {
        bool quoted = *at == '"';
        const char *end = quoted ? skip_string(at) : at + strspn(at, IDENTIFIER);
        if (!end)
            return NULL;
        buffer_format(&written, ".%.*s", (int)(end - at) - 2 * quoted, at + quoted);
        at = skip_blanks(end);
        if (*at != '.')
            break;
    }
    AUTO_FREE char *whole = text_format(".%s", path);
    return at && *at == '=' && text_ends_with(whole, written.data) ? skip_blanks(at + 1) : NULL;
}

/* Reads `[ "a" "b" ];`. */
static bool parse_list(const char *at, struct list_syntax *list)
{
    if (!at || *at != '[')
        return false;
    list->opening = at + 1;
    for (at = skip_blanks(list->opening); *at == '"';) {
        const char *end = skip_string(at);
        if (!end)
            return false;
        VECTOR_PUSH(&list->items, (struct slice){at, (size_t)(end - at)});
        at = skip_blanks(end);
    }
    list->closing = at;
    return *at == ']' && *skip_blanks(at + 1) == ';';
}

/* A line end as the file has them, and the indentation of the line that holds `at`. */
static char *line_break_at(const struct buffer *text, const char *at)
{
    const char *line = memrchr(text->data, '\n', (size_t)(at - text->data));
    line = line ? line + 1 : text->data;
    return text_format("%s%.*s", strstr(text->data, "\r\n") ? "\r\n" : "\n",
                       (int)strspn(line, " \t"), line);
}

static bool splice(struct project *project, const char *start, const char *end,
                   const struct buffer *text, struct error *error)
{
    struct buffer edited = {0};
    buffer_append(&edited, project->nix.text.data, (size_t)(start - project->nix.text.data));
    buffer_append_slice(&edited, buffer_slice(text));
    buffer_append_text(&edited, end);
    buffer_free(&project->nix.text);
    project->nix.text = edited;
    return project_evaluate(project, error);
}

static void append_literal(struct buffer *text, const char *string)
{
    buffer_append_char(text, '"');
    for (; *string; string++) {
        if (strchr("\"\\\n\r", *string) || text_starts_with(string, "${"))
            buffer_append_char(text, '\\');
        buffer_append_char(text, *string == '\n' ? 'n' : *string == '\r' ? 'r' : *string);
    }
    buffer_append_char(text, '"');
}

static void append_name(struct buffer *text, const char *name)
{
    AUTO_FREE char *word = text_format(" %s ", name);
    if ((isalpha((unsigned char)*name) || *name == '_') && !name[strspn(name, IDENTIFIER)] &&
        !strstr(" assert else if in inherit let rec then with ", word))
        buffer_append_text(text, name);
    else
        append_literal(text, name);
}

void nix_append_value(struct buffer *text, const json_t *value, const char *line_break)
{
    AUTO_FREE char *deeper = text_format("%s  ", line_break);
    AUTO_FREE char *flat = json_dumps(value, JSON_ENCODE_ANY);
    bool spread = json_array_size(value) + json_object_size(value) > 1 || strlen(flat) > 60;
    const char *gap = spread ? deeper : " ", *last_gap = spread ? line_break : " ";
    if (json_is_array(value)) {
        buffer_append_char(text, '[');
        JSON_EACH (item, value) {
            buffer_append_text(text, gap);
            nix_append_value(text, item, spread ? deeper : line_break);
        }
        buffer_format(text, "%s]", last_gap);
    } else if (json_is_object(value)) {
        buffer_append_char(text, '{');
        JSON_EACH_MEMBER (name, member, value) {
            buffer_append_text(text, gap);
            append_name(text, name);
            buffer_append_text(text, " = ");
            const char *path = text_equal(name, "pyproject") ? json_string_value(member) : NULL;
            bool is_path = path && text_starts_with(path, "./");
            if (is_path && !path[strspn(path, IDENTIFIER "./+")] && !strchr(path, '\'')) {
                buffer_append_text(text, path);
            } else if (is_path) {
                buffer_append_text(text, "./. + ");
                append_literal(text, path + 1);
            } else {
                nix_append_value(text, member, spread ? deeper : line_break);
            }
            buffer_append_char(text, ';');
        }
        buffer_format(text, "%s}", last_gap);
    } else if (json_is_string(value)) {
        append_literal(text, json_string_value(value));
    } else {
        buffer_append_text(text, flat);
    }
}

static char *path_of(const char *environment, const char *key)
{
    bool is_default = text_equal(environment, DEFAULT_ENVIRONMENT);
    return text_format("requests%s%s%s%s", is_default ? "" : ".environments.",
                       is_default ? "" : environment, key ? "." : "", key ?: "");
}

/* Into the innermost set on the way to it that is written out. */
static bool insert_binding(struct project *project, const char *environment, const char *key,
                           const json_t *value, struct error *error)
{
    const char *names[] = {"environments", environment, key};
    AUTO_FREE char *own = path_of(environment, NULL);
    const char *sets[] = {"requests", "requests.environments", own};
    size_t last = text_equal(environment, DEFAULT_ENVIRONMENT) ? 0 : 2;
    names[last] = key;
    for (size_t depth = last + 1; depth-- > 0;) {
        const char *set = find_value(project, sets[depth]);
        if (!set || *set != '{')
            continue;
        AUTO_FREE char *outer = line_break_at(&project->nix.text, set);
        AUTO_FREE char *line_break = text_format("%s  ", outer);
        bool has_lines = set[1 + strspn(set + 1, " \t\r")] == '\n';
        AUTO_BUFFER text = {0};
        buffer_append_text(&text, has_lines ? line_break : " ");
        for (size_t i = depth; i <= last; i++) {
            append_name(&text, names[i]);
            buffer_append_text(&text, i < last ? "." : " = ");
        }
        nix_append_value(&text, value, line_break);
        buffer_append_char(&text, ';');
        return splice(project, set + 1, set + 1, &text, error);
    }
    return error_set(error, "cannot edit %s: 'requests' is not written out as a set",
                     project->nix.path);
}

/* The semicolon after a value that has no comment and no interpolation, or NULL. */
static const char *find_plain_end(const char *at)
{
    for (int depth = 0; at && *at && (depth || *at != ';');) {
        if (*at == '#' || text_starts_with(at, "/*"))
            return NULL;
        depth += (*at == '{') - (*at == '}');
        at = *at == '"' ? skip_string(at) : at + 1;
    }
    return at && *at ? at : NULL;
}

/* Whether the text is the value written out, in any layout and order. */
static bool spells(struct slice text, const json_t *value)
{
    AUTO_BUFFER ours = {0};
    nix_append_value(&ours, value, " ");
    long counts[256] = {0};
    for (size_t i = 0; i < text.length; i++)
        counts[(unsigned char)text.data[i]]++;
    for (size_t i = 0; i < ours.length; i++)
        counts[(unsigned char)ours.data[i]]--;
    for (size_t byte = '!'; byte < ARRAY_LENGTH(counts); byte++)
        if (counts[byte])
            return false;
    return true;
}

bool project_set(struct project *project, const char *environment, const char *key, json_t *value,
                 struct error *error)
{
    AUTO_FREE char *path = path_of(environment, key);
    const json_t *old =
        key ? json_object_get(lock_environment(project->requests, environment), key) : NULL;
    if (key && !old)
        return insert_binding(project, environment, key, value, error);
    const char *start = find_value(project, path), *end = find_plain_end(start);
    AUTO_FREE char *line_break = start ? line_break_at(&project->nix.text, start) : text_copy(" ");
    AUTO_BUFFER text = {0};
    nix_append_value(&text, value, line_break);
    if (end && (!key || spells((struct slice){start, (size_t)(end - start)}, old)))
        return splice(project, start, end, &text, error);
    error_set(error, "cannot edit %s: '%s' is computed, or has comments", project->nix.path, path);
    return error_hint(error, "make it %s yourself, then run 'kiln lock'", text.data);
}

/* Fills `merged` with one item for each of `old`, empty if it is to go, and then the rest. */
static void merge(enum registry registry, const struct strings *old,
                  const struct strings *additions, struct strings *merged)
{
    AUTO_MAP first = {0}, placed = {0};
    VECTOR_EACH (addition, additions) {
        AUTO_FREE char *name = request_name(registry, *addition);
        if (!map_has(&first, name))
            map_put(&first, name, *addition);
    }
    VECTOR_EACH (request, old) {
        AUTO_FREE char *name = request_name(registry, *request);
        const char *replacement = map_get(&first, name);
        if (replacement)
            strings_add(merged, map_add(&placed, replacement) ? replacement : "");
        else
            strings_add(merged, *request);
    }
    VECTOR_EACH (addition, additions)
        if (map_add(&placed, *addition))
            strings_add(merged, *addition);
}

/* Keeps what stands between two items if it has a comment or starts a line, else uses `usual`. */
static void append_gap(struct buffer *text, struct slice gap, const char *usual)
{
    bool keep = slice_trim(gap).length || memchr(gap.data, '\n', gap.length);
    buffer_append_slice(text, keep ? gap : slice_of(usual));
}

static void write_list(const struct list_syntax *list, const struct strings *merged,
                       const char *line_break, struct buffer *text)
{
    size_t count = 0;
    VECTOR_EACH (request, merged)
        count += **request != '\0';
    bool spread = (count > 1 && merged->count > list->items.count) ||
                  memchr(list->opening, '\n', (size_t)(list->closing - list->opening));
    AUTO_FREE char *separator = spread ? text_format("%s  ", line_break) : text_copy(" ");
    const char *done = list->opening;
    for (size_t i = 0; i < list->items.count; i++) {
        struct slice item = list->items.items[i], gap = {done, (size_t)(item.data - done)};
        if (*merged->items[i] || slice_trim(gap).length)
            append_gap(text, gap, separator);
        if (*merged->items[i])
            append_literal(text, merged->items[i]);
        done = item.data + item.length;
    }
    /* New items go after any comment on the last one. */
    struct slice comment = slice_trim((struct slice){done, (size_t)(list->closing - done)});
    if (comment.length)
        buffer_append(text, done, (size_t)(comment.data + comment.length - done));
    for (size_t i = list->items.count; i < merged->count; i++) {
        buffer_append_text(text, separator);
        append_literal(text, merged->items[i]);
    }
    buffer_append_text(text, spread && (count || text->length) ? line_break : " ");
}

/* `merged` is as `merge` gives it. */
static bool rewrite_list(struct project *project, const char *environment, enum registry registry,
                         size_t old_count, const struct strings *merged, struct error *error)
{
    AUTO_FREE char *path = path_of(environment, registries[registry].key);
    CLEANUP(list_syntax_free) struct list_syntax list = {0};
    if (!parse_list(find_value(project, path), &list) || list.items.count != old_count)
        return error_set(error, "cannot edit %s: it has no plain list of strings at '%s'",
                         project->nix.path, path);
    AUTO_FREE char *line_break = line_break_at(&project->nix.text, list.opening);
    AUTO_BUFFER text = {0};
    write_list(&list, merged, line_break, &text);
    return splice(project, list.opening, list.closing, &text, error);
}

static json_t *list_in(const struct project *project, const char *environment,
                       enum registry registry)
{
    return json_object_get(lock_environment(project->requests, environment),
                           registries[registry].key);
}

bool project_add(struct project *project, const char *environment, enum registry registry,
                 const struct strings *additions, struct error *error)
{
    VECTOR_EACH (request, additions)
        if (!request_check(registry, *request, error))
            return false;
    AUTO_STRINGS old = {0}, merged = {0};
    json_to_strings(list_in(project, environment, registry), &old);
    merge(registry, &old, additions, &merged);
    AUTO_JSON *fresh = json_from_strings(&merged);
    if (list_in(project, environment, registry)
            ? rewrite_list(project, environment, registry, old.count, &merged, error)
            : insert_binding(project, environment, registries[registry].key, fresh, error))
        return true;
    return !error->hint && text_starts_with(error->message, "cannot edit") &&
           error_hint(error, "add \"%s\" there yourself, then run 'kiln lock'",
                      additions->items[0]);
}

bool project_remove(struct project *project, const char *environment, enum registry registry,
                    const char *typed, bool *found, struct error *error)
{
    AUTO_FREE char *unwanted = request_name(registry, typed);
    AUTO_STRINGS kept = {0};
    json_to_strings(list_in(project, environment, registry), &kept);
    bool is_there = false;
    VECTOR_EACH (request, &kept) {
        AUTO_FREE char *name = request_name(registry, *request);
        if (text_equal(name, unwanted)) {
            **request = '\0';
            is_there = *found = true;
        }
    }
    return !is_there || rewrite_list(project, environment, registry, kept.count, &kept, error);
}
