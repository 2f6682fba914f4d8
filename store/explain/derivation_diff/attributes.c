#include "store/explain/derivation_diff/attributes.h"

#include "store/util/json.h"
#include "store/util/text.h"

void moves_add(struct map *moves, const char *before, const char *after)
{
    struct map_entry *entry = map_insert(moves, store_path_digest(before));
    if (!entry->value)
        entry->value = text_format("%s%c%s", before, '\0', after);
}

void moves_free(struct map *moves)
{
    VECTOR_EACH (entry, moves)
        free(entry->value);
    map_free(moves);
}

/* Whether the texts differ in nothing but the digests of store paths. */
static bool equal_but_for_digests(const char *a, const char *b)
{
    size_t length = strlen(a);
    if (length != strlen(b))
        return false;
    for (size_t i = 0; i < length; i++) {
        if (a[i] != b[i])
            return false;
        if (i + 1 >= STORE_DIGEST_OFFSET &&
            text_starts_with(a + i + 1 - STORE_DIGEST_OFFSET, STORE_DIRECTORY "/"))
            i += STORE_DIGEST_LENGTH;
    }
    return true;
}

/* `text` with every moved path in its new place. */
static char *translate(const char *text, const struct map *moves)
{
    struct buffer result = {0};
    for (const char *path; (path = strstr(text, STORE_DIRECTORY "/"));) {
        buffer_append(&result, text, (size_t)(path - text));
        const struct map_entry *move = strnlen(path, STORE_NAME_OFFSET) == STORE_NAME_OFFSET
                                           ? map_find(moves, store_path_digest(path))
                                           : NULL;
        const char *before = move ? move->value : NULL;
        if (before && text_starts_with(path, before)) {
            buffer_append_text(&result, before + strlen(before) + 1);
            text = path + strlen(before);
        } else {
            buffer_append_text(&result, STORE_DIRECTORY "/");
            text = path + STORE_DIGEST_OFFSET;
        }
    }
    buffer_append_text(&result, text);
    return buffer_take(&result);
}

/* Structured attributes become "env.CFLAGS" and the like; what is not a set stays whole. */
static void flatten(struct map *attributes, const char *name, json_t *json)
{
    if (!json_is_object(json)) {
        if (!map_has(attributes, name))
            map_put(attributes, name,
                    json_is_string(json) ? text_copy(json_string_value(json))
                                         : json_dumps(json, JSON_ENCODE_ANY));
        return;
    }
    const char *key = NULL;
    json_t *member = NULL;
    json_object_foreach (json, key, member) {
        AUTO_FREE char *inner = text_format("%s%s%s", name, *name ? "." : "", key);
        flatten(attributes, inner, member);
    }
}

static void set_text(struct map *attributes, const char *name, const char *value)
{
    free(map_get(attributes, name));
    map_put(attributes, name, text_copy(value));
}

/* Everything that the build is told, by name. The values are owned, as in a map of moves. */
static struct map attributes_of(const struct derivation *derivation)
{
    struct map attributes = {0};
    VECTOR_EACH (variable, &derivation->environment) {
        AUTO_JSON *structured =
            text_equal(variable->name, "__json") ? json_loads(variable->value, 0, NULL) : NULL;
        if (json_is_object(structured))
            flatten(&attributes, "", structured);
        else if (!derivation_output_path(derivation, variable->name))
            set_text(&attributes, variable->name, variable->value);
    }
    AUTO_BUFFER arguments = {0};
    VECTOR_EACH (argument, &derivation->arguments) {
        AUTO_FREE char *quoted = text_shell_quote(*argument);
        buffer_format(&arguments, "%s%s", arguments.length ? " " : "", quoted);
    }
    set_text(&attributes, "args", buffer_text(&arguments));
    set_text(&attributes, "builder", derivation->builder);
    set_text(&attributes, "system", derivation->system);
    return attributes;
}

static void add_change(struct changes *changes, const char *name, const char *before,
                       const char *after)
{
    VECTOR_PUSH(changes, (struct change){CHANGE_ATTRIBUTE, .subject = text_copy(name),
                                         .before = text_copy(before), .after = text_copy(after)});
}

void attributes_compare(const struct derivation *before, const struct derivation *after,
                        const struct map *moves, bool knows_all_moves, struct changes *changes)
{
    CLEANUP(moves_free) struct map old = attributes_of(before);
    CLEANUP(moves_free) struct map new = attributes_of(after);
    VECTOR_EACH (attribute, &old) {
        const char *now = map_get(&new, attribute->key);
        AUTO_FREE char *translated = translate(attribute->value, moves);
        bool is_same = now && (text_equal(attribute->value, now) || text_equal(translated, now) ||
                               (!knows_all_moves && equal_but_for_digests(translated, now)));
        if (!is_same)
            add_change(changes, attribute->key, translated, now);
    }
    VECTOR_EACH (attribute, &new)
        if (!map_has(&old, attribute->key))
            add_change(changes, attribute->key, NULL, attribute->value);
}
