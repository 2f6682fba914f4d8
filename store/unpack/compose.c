/* builtin:compose-1 joins packages in one prefix, at next to no cost in time or space. A folder
 * that only one member has is a single link. Of two files with one name, the earlier member's wins.
 *
 * Python, GCC and their like find their files from where the running program is, which a symbolic
 * link does not change. So a program in bin/ is a hard link, and a script or a link there is a
 * copy that names this prefix in place of the members.
 *
 * As with builtin:unpack-1, a change to its output needs a new name. */
#include <unistd.h>

#include "store/format/store_path.h"
#include "store/unpack/prefix.h"
#include "store/util/file.h"
#include "store/util/map.h"
#include "store/util/mapping.h"
#include "store/util/path.h"
#include "store/util/text.h"

/* Some of the members, in order. */
struct holders {
    const struct prefix **items;
    size_t count;
    size_t capacity;
};

/* What the members have under one name. */
struct member_entry {
    const struct prefix *first;
    mode_t first_mode;
    struct holders with_folder;
};

static void offers_free(struct map *offers)
{
    VECTOR_EACH (entry, offers) {
        struct member_entry *offer = entry->value;
        free(offer->with_folder.items);
        free(offer);
    }
    map_free(offers);
}

static bool gather_offers(struct map *offers, const struct prefix *member, const char *folder,
                          struct error *error)
{
    AUTO_FREE char *path = path_join(member->physical, folder);
    AUTO_CLOSE int directory = -1;
    AUTO_STRINGS names = {0};
    if (!file_open(AT_FDCWD, path, O_DIRECTORY | O_NOFOLLOW, &directory, error) ||
        !directory_list(directory, ".", &names, error))
        return false;
    VECTOR_EACH (name, &names) {
        struct stat status;
        if (fstatat(directory, *name, &status, AT_SYMLINK_NOFOLLOW) != 0)
            return error_system(error, "cannot examine '%s/%s'", path, *name);
        struct map_entry *entry = map_insert(offers, slice_of(*name));
        struct member_entry *offer = entry->value;
        if (!offer) {
            offer = entry->value = NEW(struct member_entry);
            *offer = (struct member_entry){.first = member, .first_mode = status.st_mode};
        }
        if (S_ISDIR(status.st_mode))
            VECTOR_PUSH(&offer->with_folder, member);
    }
    return true;
}

static void retarget_script(struct buffer *result, struct slice rest,
                            const struct prefixes *prefixes)
{
    const char *found;
    while ((found = memmem(rest.data, rest.length, STORE_DIRECTORY, strlen(STORE_DIRECTORY)))) {
        buffer_append(result, rest.data, found - rest.data);
        rest = (struct slice){found, rest.length - (found - rest.data)};
        const char *replacement = NULL;
        VECTOR_EACH (member, prefixes)
            if (!replacement && slice_skip_prefix(&rest, member->path))
                replacement = prefixes->items->path;
        if (!replacement && slice_skip_prefix(&rest, STORE_DIRECTORY))
            replacement = STORE_DIRECTORY;
        buffer_append_text(result, replacement);
    }
    buffer_append_slice(result, rest);
}

static bool add_program(const struct prefixes *prefixes, const char *source, const char *name,
                        struct error *error)
{
    const struct prefix *own = prefixes->items;
    AUTO_MAPPING contents = {0};
    if (!mapping_open(AT_FDCWD, source, &contents, error))
        return false;
    if (contents.length > 2 && memcmp(contents.data, "#!", 2) == 0) {
        AUTO_BUFFER script = {0};
        retarget_script(&script, contents, prefixes);
        return prefix_write(own, name, buffer_slice(&script), true, error);
    }
    /* A copy has the same NAR, where the file system or the file's owner rules out a link. */
    AUTO_FREE char *path = path_join(own->physical, name);
    return link(source, path) == 0 || prefix_write(own, name, contents, true, error);
}

/* A link to a program that this prefix has too, as gcc is to x86_64-conda-linux-gnu-gcc. */
static void retarget_link(const struct prefixes *prefixes, char **target)
{
    const struct prefixes members = {prefixes->items + 1, .count = prefixes->count - 1};
    AUTO_FREE char *name = path_join("bin", path_base_name(*target));
    const struct prefix *owner = prefixes_find(&members, name);
    AUTO_FREE char *program = owner ? path_join(owner->path, name) : NULL;
    if (program && text_equal(*target, program)) {
        free(*target);
        *target = path_join(prefixes->items->path, name);
    }
}

static bool add_leaf(const struct prefixes *prefixes, const struct member_entry *offer,
                     const char *name, struct error *error)
{
    const struct prefix *member =
        offer->with_folder.count ? *offer->with_folder.items : offer->first;
    mode_t mode = offer->with_folder.count ? S_IFDIR : offer->first_mode;
    AUTO_FREE char *source = path_join(member->physical, name);
    if (S_ISREG(mode) && mode & S_IXUSR && text_starts_with(name, "bin/"))
        return add_program(prefixes, source, name, error);

    /* A member's own link is copied, so that it can reach another member's file. */
    AUTO_FREE char *target = S_ISLNK(mode) ? NULL : path_join(member->path, name);
    if (!target && !file_read_link(AT_FDCWD, source, &target, error))
        return false;
    if (S_ISLNK(mode) && text_starts_with(name, "bin/"))
        retarget_link(prefixes, &target);
    AUTO_FREE char *path = path_join(prefixes->items->physical, name);
    return symlink(target, path) == 0 || error_system(error, "cannot create the link '%s'", name);
}

static bool merge(const struct prefixes *prefixes, const struct holders *holders,
                  const char *folder, struct error *error)
{
    AUTO_FREE char *path = path_join(prefixes->items->physical, folder);
    if (mkdir(path, 0755) != 0)
        return error_system(error, "cannot create '%s'", path);
    CLEANUP(offers_free) struct map offers = {0};
    VECTOR_EACH (member, holders)
        if (!gather_offers(&offers, *member, folder, error))
            return false;
    VECTOR_EACH (entry, &offers) {
        const struct member_entry *offer = entry->value;
        AUTO_FREE char *name = *folder ? path_join(folder, entry->key) : text_copy(entry->key);
        size_t count = offer->with_folder.count;
        bool added = count > 1 || (count && text_equal(name, "bin"))
                         ? merge(prefixes, &offer->with_folder, name, error)
                         : add_leaf(prefixes, offer, name, error);
        if (!added)
            return false;
    }
    return true;
}

static bool run(const struct builtin_job *job, struct error *error)
{
    AUTO_JSON *plan = NULL;
    CLEANUP(prefixes_free) struct prefixes prefixes = {0};
    if (!prefixes_from_plan(job, "members", &plan, &prefixes, error))
        return false;
    AUTO_FREE struct holders members = {0};
    AUTO_BUFFER list = {0};
    for (size_t i = 1; i < prefixes.count; i++) {
        VECTOR_PUSH(&members, &prefixes.items[i]);
        buffer_format(&list, "%s\n", prefixes.items[i].path);
    }
    /* The list keeps every member in the closure, even one that no link names. */
    return merge(&prefixes, &members, "", error) &&
           prefix_write(prefixes.items, ".members", buffer_slice(&list), false, error);
}

const struct builtin_builder builtin_compose = {.name = "builtin:compose-1", .run = run};
