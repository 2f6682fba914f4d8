#include "src/output/rebuild_report.h"

#include "store/explain/output_diff.h"
#include "store/local/gc/roots.h"
#include "store/util/map.h"
#include "store/util/text.h"

enum { CONTEXT_BYTES = 30, SHOWN_BYTES = 400 };

struct slice rebuild_report_package(const char *derivation)
{
    struct slice name = slice_of(store_path_name(derivation));
    slice_skip_suffix(&name, ".drv");
    return name;
}

static bool continues_character(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

/* Shows what lies between a common prefix and suffix, with the rest of its lines or some of it. */
static void append_value(struct buffer *text, const char *label, const char *value, size_t prefix,
                         size_t suffix)
{
    size_t length = strlen(value);
    size_t start = prefix;
    size_t end = length - suffix;
    while (start > 0 && value[start - 1] != '\n' && prefix - start < CONTEXT_BYTES)
        start--;
    while (end < length && value[end] != '\n' && end - (length - suffix) < CONTEXT_BYTES)
        end++;
    if (end - start > SHOWN_BYTES)
        end = start + SHOWN_BYTES;
    while (start > 0 && continues_character(value[start]))
        start--;
    while (continues_character(value[end]))
        end++;

    buffer_format(text, "    %s: %s", label, start > 0 && value[start - 1] != '\n' ? "..." : "");
    for (size_t i = start; i < end; i++) {
        if (value[i] == '\n')
            buffer_append_text(text, "\n         ");
        else if ((unsigned char)value[i] < ' ' || value[i] == '\x7f')
            buffer_format(text, "\\x%02x", value[i]);
        else
            buffer_append_char(text, value[i]);
    }
    buffer_append_text(text, end < length && value[end] != '\n' ? "...\n" : "\n");
}

static void append_values(struct buffer *text, const char *before, const char *after)
{
    size_t prefix = 0;
    size_t suffix = 0;
    if (before && after) {
        size_t old = strlen(before);
        size_t new = strlen(after);
        size_t shorter = old < new ? old : new;
        while (prefix < shorter && before[prefix] == after[prefix])
            prefix++;
        while (suffix < shorter - prefix && before[old - suffix - 1] == after[new - suffix - 1])
            suffix++;
    }
    if (before)
        append_value(text, "was", before, prefix, suffix);
    if (after)
        append_value(text, "now", after, prefix, suffix);
}

static bool append_sources(struct store *store, const struct change *change, struct buffer *text,
                           struct error *error)
{
    AUTO_STRINGS paths = {0};
    AUTO_STRINGS missing = {0};
    strings_add(&paths, change->before);
    strings_add(&paths, change->after);
    if (!store_add_temporary_roots(store, &paths, error) ||
        !store_select_invalid(store, &paths, &missing, error))
        return false;
    if (missing.count) {
        buffer_format(text, "    was: %s\n    now: %s\n", change->before, change->after);
        return true;
    }
    AUTO_FREE char *before = store_physical_path(store, change->before);
    AUTO_FREE char *after = store_physical_path(store, change->after);
    AUTO_BUFFER files = {0};
    if (!difference_describe(before, after, &files, error))
        return false;
    if (files.length == 0)
        append_values(text, store_path_name(change->before), store_path_name(change->after));
    struct slice rest = buffer_slice(&files);
    for (struct slice line; slice_next_line(&rest, &line);)
        buffer_format(text, "  %.*s\n", SLICE_PRINT(line));
    return true;
}

static void append_headline(struct buffer *text, const struct change *change)
{
    static const char *const nouns[] = {[CHANGE_ATTRIBUTE] = "the attribute",
                                        [CHANGE_INPUT] = "the input",
                                        [CHANGE_SOURCE] = "the source"};
    size_t depth = change->chain.count - 1;
    struct slice package = rebuild_report_package(change->chain.items[depth]);
    if (change->kind == CHANGE_UNKNOWN)
        buffer_format(text, "  %.*s changed", SLICE_PRINT(package));
    else
        buffer_format(text, "  %s '%s' of %.*s %s", nouns[change->kind], change->subject,
                      SLICE_PRINT(package),
                      !change->before  ? "is new"
                      : !change->after ? "is gone"
                                       : "changed");
    if (depth == 0) {
        buffer_append_char(text, '\n');
        return;
    }
    buffer_format(text, ", %zu level%s down\n    via: ", depth, depth == 1 ? "" : "s");
    for (size_t i = 0; i <= depth; i++)
        buffer_format(text, "%.*s%s", SLICE_PRINT(rebuild_report_package(change->chain.items[i])),
                      i < depth ? " > " : "\n");
}

static char *identity_of(const struct change *change)
{
    const char *before = change->before ? change->before : "";
    return text_format("%d %zu %s %zu %s %s", change->kind, strlen(change->subject),
                       change->subject, strlen(before), before, change->after ? change->after : "");
}

bool rebuild_report_text(struct store *store, const struct changes *changes, struct buffer *text,
                         struct error *error)
{
    /* How often each cause occurs, counted at the index of its first occurrence. */
    AUTO_FREE size_t *counts = memory_zeroed(changes->count + 1, sizeof *counts);
    AUTO_MAP first = {0};
    for (size_t i = 0; i < changes->count; i++) {
        AUTO_FREE char *identity = identity_of(&changes->items[i]);
        struct map_entry *entry = map_insert(&first, slice_of(identity));
        if (!entry->value)
            entry->value = &counts[i];
        ++*(size_t *)entry->value;
    }

    for (size_t i = 0; i < changes->count; i++) {
        const struct change *change = &changes->items[i];
        if (counts[i] == 0)
            continue;
        append_headline(text, change);
        if (change->kind == CHANGE_ATTRIBUTE)
            append_values(text, change->before, change->after);
        if (change->kind == CHANGE_SOURCE && !append_sources(store, change, text, error))
            return false;
        if (change->kind == CHANGE_UNKNOWN)
            buffer_format(text,
                          "    how is unknown: neither the store nor a cache has both\n"
                          "    %s and\n    %s\n",
                          change->before, change->after);
        if (counts[i] > 1)
            buffer_format(text, "    and likewise in %zu more derivation%s\n", counts[i] - 1,
                          counts[i] == 2 ? "" : "s");
    }
    return true;
}

/* JSON holds UTF-8 only, and a derivation may hold any bytes. */
static json_t *json_or_null(const char *text)
{
    json_t *string = text ? json_string(text) : NULL;
    return string ? string : json_null();
}

json_t *rebuild_report_json(const struct changes *changes)
{
    static const char *const kinds[] = {[CHANGE_ATTRIBUTE] = "attribute",
                                        [CHANGE_INPUT] = "input",
                                        [CHANGE_SOURCE] = "source",
                                        [CHANGE_UNKNOWN] = "unknown"};
    json_t *list = json_array();
    VECTOR_EACH (change, changes)
        json_array_append_new(list, json_pack("{ss so so so so}", "kind", kinds[change->kind],
                                              "name", json_or_null(change->subject), "before",
                                              json_or_null(change->before), "after",
                                              json_or_null(change->after), "chain",
                                              json_from_strings(&change->chain)));
    return list;
}
