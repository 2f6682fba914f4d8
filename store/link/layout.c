/* Who gets which name. plan.c has the steps of planning. */
#include "store/link/layout.h"

#include "store/unpack/prefix.h"
#include "store/util/file.h"
#include "store/util/link_walk.h"
#include "store/util/mapping.h"
#include "store/util/path.h"
#include "store/util/text.h"

enum { METADATA_LIMIT = 256 << 20 };

struct layout_walk {
    struct link_walk walk;
    const struct layout *layout;
};

struct link_entry *layout_find(const struct layout *layout, const char *name)
{
    struct link_entry *entry = map_get(&layout->entries, name);
    return entry && !entry->dropped ? entry : NULL;
}

bool link_entry_is_copy(const struct link_entry *entry)
{
    return entry->text || entry->interpreter || entry->rpath || entry->patches.count ||
           (entry->file && entry->file->placeholder);
}

bool link_entry_is_text(const struct link_entry *entry)
{
    return entry->text || entry->interpreter ||
           (entry->file && entry->file->placeholder && !entry->file->binary);
}

/* What no package has yet can still become a folder. */
static bool examine(struct link_walk *walk, struct error *error)
{
    (void)error;
    const struct layout *layout = CONTAINER_OF(walk, struct layout_walk, walk)->layout;
    const struct link_entry *entry = layout_find(layout, walk->path.data + 1);
    enum tree_type type = entry ? entry->type : TREE_DIRECTORY;
    walk->last.type = type == TREE_LINK ? S_IFLNK : type == TREE_FILE ? S_IFREG : S_IFDIR;
    walk->last.target = type == TREE_LINK ? text_copy(entry->text) : NULL;
    return true;
}

char *layout_resolve(const struct layout *layout, const char *name)
{
    struct layout_walk walker = {{.beneath = true, .examine = examine}, layout};
    AUTO_ERROR outside = {0};
    bool inside = link_walk(&walker.walk, name, &outside);
    char *resolved = inside ? text_copy(walker.walk.path.data + 1) : NULL;
    link_walk_free(&walker.walk);
    return resolved;
}

static void note_clash(struct layout *layout, const char *name, const struct link_member *holder,
                       const struct link_member *loser)
{
    if (holder == loser || loser->yields || text_ends_with(name, ".pyc"))
        return;
    AUTO_FREE char *pair = text_format("%s %s", holder->name, loser->name);
    if (!json_object_get(layout->clashes, pair))
        json_object_set_new(
            layout->clashes, pair,
            json_pack("{s[ss] s[]}", "packages", holder->name, loser->name, "files"));
    json_array_append_new(json_object_get(json_object_get(layout->clashes, pair), "files"),
                          json_string(name));
}

/* The file or link that keeps `folder` from being one, if any. It shortens `folder`. */
static const struct link_entry *find_obstacle(const struct layout *layout, char *folder)
{
    for (char *end;; *end = '\0') {
        const struct link_entry *entry = layout_find(layout, folder);
        if (entry || !(end = strrchr(folder, '/')))
            return entry;
    }
}

/* A package may put files below another's link to a folder, such as lib64. */
static char *place(struct layout *layout, const struct link_member *member, const char *name)
{
    const char *slash = strrchr(name, '/');
    struct slice folder = {name, slash ? (size_t)(slash - name) : 0};
    if (!slash || slice_equal(folder, buffer_slice(&layout->latest)))
        return text_copy(name);
    if (map_find(&layout->folders, folder)) {
        buffer_truncate(&layout->latest, 0);
        buffer_append_slice(&layout->latest, folder);
        return text_copy(name);
    }
    AUTO_FREE char *named = slice_copy(folder);
    AUTO_FREE char *real = layout_resolve(layout, named);
    const struct link_entry *last = real ? layout_find(layout, real) : NULL;
    if (!real || (last && last->type != TREE_DIRECTORY)) {
        const struct link_entry *obstacle = find_obstacle(layout, named);
        if (obstacle)
            note_clash(layout, obstacle->name, obstacle->member, member);
        return NULL;
    }
    char *placed = *real ? text_format("%s%s", real, slash) : text_copy(slash + 1);
    while (*real && !map_has(&layout->folders, real)) {
        map_put(&layout->folders, real, (void *)member);
        *(strrchr(real, '/') ?: real) = '\0';
    }
    return placed;
}

static bool has_contents(const struct link_entry *entry, const struct link_member *member,
                         const struct listed_file *file)
{
    if (!entry->file || !file || entry->file->size != file->size)
        return false;
    AUTO_FREE char *first_path = path_join(entry->member->physical, entry->file->name);
    AUTO_FREE char *second_path = path_join(member->physical, file->name);
    AUTO_MAPPING first = {0};
    AUTO_MAPPING second = {0};
    AUTO_ERROR unreadable = {0};
    return mapping_open(AT_FDCWD, first_path, &first, &unreadable) &&
           mapping_open(AT_FDCWD, second_path, &second, &unreadable) && slice_equal(first, second);
}

static bool agree(const struct link_entry *holder, const struct link_entry *loser)
{
    return holder->type == loser->type &&
           (holder->type == TREE_DIRECTORY ||
            (holder->text && loser->text ? text_equal(holder->text, loser->text)
                                         : has_contents(holder, loser->member, loser->file)));
}

static struct link_entry *add(struct layout *layout, const char *name, struct link_entry entry)
{
    AUTO_FREE char *text = entry.text;
    AUTO_FREE char *placed = file_name_is_plain(name) ? place(layout, entry.member, name) : NULL;
    if (!placed)
        return NULL;
    const struct link_member *below = map_get(&layout->folders, placed);
    if (below) {
        if (entry.type != TREE_DIRECTORY)
            note_clash(layout, placed, below, entry.member);
        return NULL;
    }
    struct map_entry *slot = map_insert(&layout->entries, slice_of(placed));
    const struct link_entry *holder = slot->value;
    if (holder) {
        if (!agree(holder, &entry))
            note_clash(layout, placed, holder->member, entry.member);
        return NULL;
    }
    struct link_entry *added = slot->value = memory_allocate(sizeof entry);
    *added = entry;
    added->name = slot->key;
    added->text = TAKE(text);
    return added;
}

struct link_entry *layout_add_file(struct layout *layout, const struct link_member *member,
                                   const char *name, const struct listed_file *file)
{
    return add(layout, name,
               (struct link_entry){.member = member,
                                   .type = file->type,
                                   .executable = file->executable,
                                   .file = file->type == TREE_FILE ? file : NULL,
                                   .text = text_copy(file->target)});
}

struct link_entry *layout_add_text(struct layout *layout, const struct link_member *member,
                                   const char *name, char *text, bool executable)
{
    return add(layout, name,
               (struct link_entry){
                   .member = member, .type = TREE_FILE, .executable = executable, .text = text});
}

struct link_entry *layout_add_link(struct layout *layout, const struct link_member *member,
                                   const char *name, char *text)
{
    return add(layout, name,
               (struct link_entry){.member = member, .type = TREE_LINK, .text = text});
}

json_t *layout_note(struct layout *layout, const char *kind, const char *hint, const char *format,
                    ...)
{
    AUTO_FREE char *message = TEXT_FORMAT_ARGUMENTS(format);
    json_t *finding = json_pack("{ss ss ss*}", "kind", kind, "message", message, "hint", hint);
    json_array_append_new(layout->findings, finding);
    return finding;
}

bool member_read(const struct link_member *member, const char *name, struct buffer *contents,
                 struct error *error)
{
    AUTO_FREE char *file = NULL;
    return prefix_look_up(&(struct prefix){member->path, member->physical}, name, &file) !=
               PREFIX_FILE ||
           file_read(AT_FDCWD, file, METADATA_LIMIT, contents, error);
}

static void entry_free(struct link_entry *entry)
{
    free(entry->text);
    free(entry->interpreter);
    free(entry->loader);
    free(entry->rpath);
    VECTOR_EACH (patch, &entry->patches)
        free(patch->text);
    free(entry->patches.items);
    free(entry);
}

void layout_free(struct layout *layout)
{
    VECTOR_EACH (slot, &layout->entries)
        entry_free(slot->value);
    VECTOR_EACH (member, &layout->members) {
        free((*member)->physical);
        file_list_free(&(*member)->files);
        free(*member);
    }
    VECTOR_EACH (slot, &layout->closure)
        free(slot->value);
    free(layout->members.items);
    map_free(&layout->entries);
    map_free(&layout->folders);
    map_free(&layout->closure);
    buffer_free(&layout->latest);
    strings_free(&layout->shared);
    json_decref(layout->clashes);
    json_decref(layout->findings);
    *layout = (struct layout){0};
}
