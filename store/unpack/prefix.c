#include "store/unpack/prefix.h"

#include <errno.h>

#include "store/format/store_path.h"
#include "store/format/tree_writer.h"
#include "store/local/store.h"
#include "store/util/file.h"
#include "store/util/link_walk.h"
#include "store/util/path.h"
#include "store/util/text.h"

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

char *prefix_name_from(const char *folder, struct slice relative)
{
    AUTO_FREE char *joined = text_format("%s/%.*s", folder, SLICE_PRINT(relative));
    AUTO_BUFFER name = {0};
    struct slice rest = slice_of(joined), component;
    while (slice_next_field(&rest, '/', &component)) {
        if (slice_is(component, "..")) {
            if (name.length == 0)
                return NULL;
            const char *slash = strrchr(name.data, '/');
            buffer_truncate(&name, slash ? (size_t)(slash - name.data) : 0);
        } else if (component.length && !slice_is(component, ".")) {
            buffer_format(&name, "%s%.*s", name.length ? "/" : "", SLICE_PRINT(component));
        }
    }
    return buffer_take(&name);
}

enum prefix_entry prefix_look_up(const struct prefix *prefix, const char *name, char **physical)
{
    /* What the built-in builders make depends on these rules, so they cannot change. */
    AUTO_LINK_WALK walk = {.root = prefix->physical, .beneath = true, .past_files = true};
    AUTO_ERROR failure = {0};
    if (!link_walk(&walk, name, &failure)) {
        bool to_store = failure.system_code == EXDEV && walk.last.target &&
                        path_is_within(walk.last.target, STORE_DIRECTORY);
        return to_store ? PREFIX_ELSEWHERE : PREFIX_NOTHING;
    }
    if (!walk.last.type)
        return PREFIX_NOTHING;
    if (physical)
        *physical = link_walk_physical(&walk);
    return S_ISDIR(walk.last.type) ? PREFIX_DIRECTORY : PREFIX_FILE;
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
