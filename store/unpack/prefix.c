#include "store/unpack/prefix.h"

#include <limits.h>
#include <unistd.h>

#include "store/format/store_path.h"
#include "store/format/tree_writer.h"
#include "store/local/store.h"
#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"

enum { LINK_LIMIT = 40 };

bool prefix_locate_input(const struct builtin_job *job, const char *path, enum prefix_entry wanted,
                         char **physical, struct error *error)
{
    struct store_path input;
    if (!path || !store_path_containing(path, &input) || !builtin_has_input(job, input.text))
        return error_set(error, "'%s' is not an input of the derivation", path ? path : "");
    AUTO_FREE char *directory = text_copy(store_directory(job->store));
    const struct prefix store = {STORE_DIRECTORY, directory};
    if (prefix_look_up(&store, store_path_base_name(path), physical) != wanted)
        return error_set(error, "'%s' is not a %s in the store", path,
                         wanted == PREFIX_FILE ? "file" : "folder");
    /* ".." and relative links can lead to any other store path. */
    AUTO_FREE char *reached = text_format(STORE_DIRECTORY "%s", *physical + strlen(directory));
    return builtin_has_input(job, reached) ||
           error_set(error, "'%s' leads to '%s', which is not an input of the derivation", path,
                     reached);
}

bool prefixes_from_plan(const struct builtin_job *job, const char *key, json_t **plan,
                        struct prefixes *prefixes, struct error *error)
{
    const char *text = builtin_attribute(job, "plan");
    if (!text)
        return error_set(error, "the derivation has no 'plan' attribute");
    if (!json_parse(slice_of(text), "the derivation's plan", plan, error))
        return false;
    VECTOR_PUSH(prefixes,
                (struct prefix){job->output_path, path_join(job->directory_path, job->entry)});
    size_t index;
    json_t *path;
    json_array_foreach (json_object_get(*plan, key), index, path) {
        struct prefix prefix = {.path = json_string_value(path)};
        bool found =
            prefix_locate_input(job, prefix.path, PREFIX_DIRECTORY, &prefix.physical, error);
        VECTOR_PUSH(prefixes, prefix);
        if (!found)
            return false;
    }
    return true;
}

void prefixes_free(struct prefixes *prefixes)
{
    VECTOR_EACH (prefix, prefixes)
        free(prefix->physical);
    free(prefixes->items);
}

/* Removes the last component, unless that would leave fewer than `floor` bytes. */
static bool step_up(struct buffer *path, size_t floor)
{
    if (path->length <= floor)
        return false;
    const char *slash = strrchr(path->data, '/');
    buffer_truncate(path, slash ? (size_t)(slash - path->data) : 0);
    return true;
}

char *prefix_name_from(const char *folder, struct slice relative)
{
    AUTO_FREE char *joined = text_format("%s/%.*s", folder, SLICE_PRINT(relative));
    AUTO_BUFFER name = {0};
    struct slice rest = slice_of(joined), component;
    while (slice_next_field(&rest, '/', &component)) {
        if (slice_is(component, "..")) {
            if (!step_up(&name, 0))
                return NULL;
        } else if (component.length && !slice_is(component, ".")) {
            buffer_format(&name, "%s%.*s", name.length ? "/" : "", SLICE_PRINT(component));
        }
    }
    return buffer_take(&name);
}

/* Walks `rest` from the directory `path`, whose first `floor` bytes are the prefix itself. */
static enum prefix_entry resolve(struct buffer *path, size_t floor, struct slice rest, int *links)
{
    enum prefix_entry entry = PREFIX_DIRECTORY;
    struct slice component;
    while (entry != PREFIX_NOTHING && entry != PREFIX_ELSEWHERE &&
           slice_next_field(&rest, '/', &component)) {
        if (!component.length || slice_is(component, "."))
            continue;
        if (slice_is(component, "..")) {
            entry = step_up(path, floor) ? PREFIX_DIRECTORY : PREFIX_NOTHING;
            continue;
        }
        buffer_format(path, "/%.*s", SLICE_PRINT(component));
        struct stat status;
        if (lstat(path->data, &status) != 0)
            return PREFIX_NOTHING;
        entry = S_ISDIR(status.st_mode) ? PREFIX_DIRECTORY : PREFIX_FILE;
        if (!S_ISLNK(status.st_mode))
            continue;
        char target[PATH_MAX] = {0};
        if (++*links > LINK_LIMIT || readlink(path->data, target, sizeof target - 1) < 0)
            return PREFIX_NOTHING;
        if (target[0] == '/')
            return path_is_within(target, STORE_DIRECTORY) ? PREFIX_ELSEWHERE : PREFIX_NOTHING;
        step_up(path, floor);
        entry = resolve(path, floor, slice_of(target), links);
    }
    return entry;
}

enum prefix_entry prefix_look_up(const struct prefix *prefix, const char *name, char **physical)
{
    AUTO_BUFFER path = {0};
    buffer_append_text(&path, prefix->physical);
    int links = 0;
    enum prefix_entry entry = resolve(&path, path.length, slice_of(name), &links);
    if (physical && (entry == PREFIX_FILE || entry == PREFIX_DIRECTORY))
        *physical = buffer_take(&path);
    return entry;
}

const struct prefix *prefixes_find(const struct prefixes *prefixes, const char *name)
{
    VECTOR_EACH (prefix, prefixes)
        if (prefix_look_up(prefix, name, NULL) != PREFIX_NOTHING)
            return prefix;
    return NULL;
}

struct lister {
    struct tree_visitor visitor;
    struct strings *files, *links;
};

static bool list_entry(struct tree_visitor *visitor, struct tree_entry *entry, struct error *error)
{
    (void)error;
    struct lister *lister = CONTAINER_OF(visitor, struct lister, visitor);
    if (entry->type != TREE_DIRECTORY)
        strings_add(entry->type == TREE_LINK ? lister->links : lister->files, entry->path);
    return true;
}

bool prefix_list(const struct prefix *prefix, struct strings *files, struct strings *links,
                 struct error *error)
{
    struct lister lister = {{.enter = list_entry}, files, links};
    return tree_walk(AT_FDCWD, prefix->physical, &lister.visitor, error);
}

bool prefix_write(const struct prefix *prefix, const char *name, struct slice contents,
                  bool executable, struct error *error)
{
    AUTO_TREE_WRITER *writer = tree_writer_new(AT_FDCWD, prefix->physical, TREE_KEEP_LAST);
    return tree_writer_file(writer, name, executable, contents, error);
}

bool prefix_link(const struct prefix *prefix, const char *name, const char *target,
                 struct error *error)
{
    AUTO_TREE_WRITER *writer = tree_writer_new(AT_FDCWD, prefix->physical, TREE_KEEP_LAST);
    return tree_writer_link(writer, name, target, error);
}

bool prefix_rewrite(const struct prefix *prefix, const char *name, struct slice contents,
                    struct error *error)
{
    AUTO_FREE char *path = path_join(prefix->physical, name);
    struct stat status;
    if (lstat(path, &status) != 0)
        return error_system(error, "cannot examine '%s'", name);
    return prefix_write(prefix, name, contents, status.st_mode & S_IXUSR, error);
}
