#include "store/unpack/moves.h"

#include <fnmatch.h>

#include "store/unpack/prefix.h"
#include "store/util/path.h"
#include "store/util/text.h"

bool moves_check(const json_t *rules, struct error *error)
{
    size_t index;
    json_t *rule;
    json_array_foreach (rules, index, rule) {
        const json_t *result = json_object_iter_value(json_object_iter(rule));
        if (json_object_size(rule) != 1 ||
            !(json_is_string(result) || json_is_null(result) || json_is_true(result)))
            return error_set(error, "move %zu is not one pattern with a string, null or true",
                             index + 1);
    }
    return true;
}

/* What is left of `name` after the components that `pattern` matches, or NULL. */
static const char *match(const char *pattern, const char *name)
{
    if (!*pattern)
        return name;
    if (fnmatch(pattern, name, FNM_PATHNAME | FNM_LEADING_DIR) != 0)
        return NULL;
    for (const char *at = pattern; at; at = strchr(at + 1, '/')) {
        name = strchrnul(name, '/');
        name += *name == '/';
    }
    return name;
}

static void replace_text(struct buffer *buffer, char *owned)
{
    buffer_truncate(buffer, 0);
    buffer_append_text(buffer, owned);
    free(owned);
}

static bool apply_stage(const json_t *rules, struct buffer *name)
{
    size_t index;
    json_t *rule;
    json_array_foreach (rules, index, rule) {
        void *pair = json_object_iter(rule);
        const char *rest = match(json_object_iter_key(pair), buffer_text(name));
        if (!rest)
            continue;
        const json_t *result = json_object_iter_value(pair);
        const char *start = json_string_value(result);
        if (start)
            replace_text(name, text_format("%s%s%s", start, *start && *rest ? "/" : "", rest));
        return !json_is_null(result);
    }
    return true;
}

bool moves_apply(const struct moves *moves, struct buffer *name)
{
    return apply_stage(moves->stages[0], name) && apply_stage(moves->stages[1], name);
}

/* The shortest relative target for a link called `link` that points at `name`. */
static char *relative_target(const char *link, const char *name)
{
    size_t shared = 0;
    for (size_t i = 0; link[i] && link[i] == name[i]; i++)
        if (link[i] == '/')
            shared = i + 1;
    AUTO_BUFFER target = {0};
    for (const char *at = link + shared; (at = strchr(at, '/')); at++)
        buffer_append_text(&target, "../");
    buffer_append_text(&target, name[shared] ? name + shared : ".");
    return buffer_take(&target);
}

/* The name in the archive that a link points at, or NULL if it points outside. */
static char *linked_name(const struct moves *moves, const struct unpack_entry *entry)
{
    struct slice target = buffer_slice(&entry->target);
    if (slice_skip_prefix(&target, "/"))
        return moves->rooted ? prefix_name_from("", target) : NULL;
    AUTO_FREE char *folder = path_parent(entry->path.data);
    return prefix_name_from(folder, target);
}

bool moves_apply_to_entry(const struct moves *moves, struct unpack_entry *entry)
{
    AUTO_FREE char *linked = entry->kind == UNPACK_SYMLINK ? linked_name(moves, entry) : NULL;
    if (!moves_apply(moves, &entry->path))
        return false;
    if (!linked)
        return true;
    /* If the file was dropped, a dependency may yet have it. */
    AUTO_BUFFER name = {0};
    buffer_append_text(&name, linked);
    moves_apply(moves, &name);
    replace_text(&entry->target, relative_target(buffer_text(&entry->path), buffer_text(&name)));
    /* Merging two folders turns a link from one to the other into a link to itself. */
    return !slice_equal(buffer_slice(&name), buffer_slice(&entry->path));
}
