#include "store/unpack/conda/placeholders.h"

#include "store/util/file.h"
#include "store/util/mapping.h"
#include "store/util/path.h"
#include "store/util/text.h"

bool placeholders_read(struct placeholders *placeholders, struct slice paths_json,
                       const struct moves *moves, struct error *error)
{
    AUTO_JSON *listing = NULL;
    if (!json_parse(paths_json, "info/paths.json", &listing, error))
        return false;
    size_t index;
    json_t *file;
    json_array_foreach (json_object_get(listing, "paths"), index, file) {
        const char *path = json_text_at(file, "_path");
        const char *placeholder = json_text_at(file, "prefix_placeholder");
        if (!path || !placeholder || !*placeholder)
            continue;
        AUTO_BUFFER name = {0};
        buffer_append_text(&name, path);
        if (moves_apply(moves, &name) && !map_has(&placeholders->files, buffer_text(&name)))
            map_put(&placeholders->files, buffer_text(&name), json_incref(file));
    }
    return true;
}

void placeholders_free(struct placeholders *placeholders)
{
    VECTOR_EACH (entry, &placeholders->files)
        json_decref(entry->value);
    map_free(&placeholders->files);
}

static bool is_name_byte(char byte)
{
    return (byte >= '0' && byte <= '9') || (byte >= 'A' && byte <= 'Z') ||
           (byte >= 'a' && byte <= 'z') || (byte && strchr("/._+-", byte));
}

/* The package that a placeholder stands for, going by the text that follows it. Every package has
 * some claim to a top folder such as lib, so that one stays the package's own. */
static const char *owner(const struct prefixes *prefixes, struct slice following)
{
    size_t length = 0;
    while (length < following.length && is_name_byte(following.data[length]))
        length++;
    AUTO_FREE char *name = prefix_name_from("", (struct slice){following.data, length});
    const struct prefix *found = name && strchr(name, '/') ? prefixes_find(prefixes, name) : NULL;
    return (found ? found : prefixes->items)->path;
}

/* Appends what precedes the next placeholder, and leaves `rest` at it. False if there is none. */
static bool copy_until(struct buffer *result, struct slice *rest, struct slice placeholder)
{
    const char *found = memmem(rest->data, rest->length, placeholder.data, placeholder.length);
    size_t length = found ? (size_t)(found - rest->data) : rest->length;
    buffer_append(result, rest->data, length);
    *rest = (struct slice){rest->data + length, rest->length - length};
    return found;
}

static void replace_in_text(struct buffer *result, struct slice text, struct slice placeholder,
                            const struct prefixes *prefixes)
{
    while (copy_until(result, &text, placeholder)) {
        text = (struct slice){text.data + placeholder.length, text.length - placeholder.length};
        buffer_append_text(result, owner(prefixes, text));
    }
}

/* Each C string keeps its place, and is padded to its old length. */
static bool replace_in_binary(struct buffer *result, struct slice rest, struct slice placeholder,
                              const struct prefixes *prefixes, struct error *error)
{
    while (copy_until(result, &rest, placeholder)) {
        struct slice string = {rest.data, strnlen(rest.data, rest.length)};
        size_t end = result->length + string.length;
        replace_in_text(result, string, placeholder, prefixes);
        if (result->length > end)
            return error_set(error, "its placeholder of %zu bytes is too short for a store path",
                             placeholder.length);
        while (result->length < end)
            buffer_append_char(result, '\0');
        rest = (struct slice){rest.data + string.length, rest.length - string.length};
    }
    return true;
}

bool placeholders_replace(const struct placeholders *placeholders, const struct prefixes *prefixes,
                          const char *name, struct error *error)
{
    const json_t *file = map_get(&placeholders->files, name);
    if (!file)
        return true;
    struct slice placeholder = slice_of(json_text_at(file, "prefix_placeholder"));
    const char *mode = json_text_at(file, "file_mode");

    AUTO_FREE char *path = path_join(prefixes->items->physical, name);
    AUTO_MAPPING contents = {0};
    if (!mapping_open(AT_FDCWD, path, &contents, error))
        return false;
    if (!contents.length)
        return true;
    AUTO_BUFFER result = {0};
    buffer_reserve(&result, contents.length);
    if (!mode || !text_equal(mode, "binary"))
        replace_in_text(&result, contents, placeholder, prefixes);
    else if (!replace_in_binary(&result, contents, placeholder, prefixes, error))
        return false;
    return prefix_rewrite(prefixes->items, name, buffer_slice(&result), error);
}
