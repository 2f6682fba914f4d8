/* Installs Debian's packages below DEBIAN_FOLDER, where they run on Debian's own C library. */
#include "store/link/debian_alternatives.h"
#include "store/link/steps.h"
#include "store/unpack/prefix.h"
#include "store/util/path.h"
#include "store/util/text.h"

static const struct link_member own_links = {MEMBER_TEXT, "Debian", .yields = true};

char *debian_name(struct slice path)
{
    AUTO_FREE char *normal = prefix_name_from("", path);
    struct slice name = slice_of(normal ?: "");
    if (!slice_skip_prefix(&name, "usr/") && slice_is(name, "usr"))
        name = SLICE("");
    return text_format(DEBIAN_FOLDER "%s%.*s", name.length ? "/" : "", SLICE_PRINT(name));
}

/* Both are names in the prefix. Merging /usr into / turns some links into links to themselves. */
static void add_link(struct layout *layout, const struct link_member *member, const char *name,
                     const char *target)
{
    AUTO_FREE char *link = path_join("/", name);
    AUTO_FREE char *from = path_parent(link);
    AUTO_FREE char *to = path_join("/", target);
    if (!text_equal(link, to))
        layout_add_link(layout, member, name, path_relative(from, to));
}

void debian_add(struct layout *layout, const struct link_member *member)
{
    VECTOR_EACH (file, &member->files) {
        AUTO_FREE char *name = debian_name(slice_of(file->name));
        if (file->type != TREE_LINK) {
            layout_add_file(layout, member, name, file);
            continue;
        }
        AUTO_FREE char *folder = path_parent(file->name);
        AUTO_FREE char *linked = path_join(folder, file->target);
        AUTO_FREE char *target = debian_name(slice_of(linked));
        add_link(layout, member, name, target);
    }
}

static bool exists(const struct layout *layout, const char *name)
{
    AUTO_FREE char *real = layout_resolve(layout, name);
    return real && (layout_find(layout, real) || map_has(&layout->folders, real));
}

static int by_priority(const void *first, const void *second)
{
    const struct alternative *a = first, *b = second;
    return a->priority != b->priority ? (a->priority < b->priority ? 1 : -1)
                                      : strcmp(a->links.items[1], b->links.items[1]);
}

/* Of those whose file is there, the one with the highest priority gets each name. */
static void add_alternatives(struct layout *layout, struct alternatives *alternatives)
{
    AUTO_MAP taken = {0};
    if (alternatives->count)
        qsort(alternatives->items, alternatives->count, sizeof *alternatives->items, by_priority);
    VECTOR_EACH (alternative, alternatives) {
        for (size_t i = 0; i < alternative->links.count; i += 2) {
            AUTO_FREE char *name = debian_name(slice_of(alternative->links.items[i]));
            AUTO_FREE char *target = debian_name(slice_of(alternative->links.items[i + 1]));
            bool present = exists(layout, target);
            if (i == 0 && (!present || !map_add(&taken, name)))
                break;
            if (present)
                add_link(layout, &own_links, name, target);
        }
    }
}

static void expose_programs(struct layout *layout)
{
    for (size_t i = 0, count = layout->entries.count; i < count; i++) {
        const char *name = layout->entries.items[i].key;
        struct slice rest = slice_of(name);
        if (slice_skip_prefix(&rest, DEBIAN_FOLDER "/bin/") && !strchr(rest.data, '/')) {
            AUTO_FREE char *link = path_join("bin", rest.data);
            add_link(layout, &own_links, link, name);
        }
    }
}

bool debian_finish(struct layout *layout, struct error *error)
{
    if (!map_has(&layout->folders, DEBIAN_FOLDER))
        return true;
    CLEANUP(alternatives_free) struct alternatives alternatives = {0};
    VECTOR_EACH (member, &layout->members) {
        AUTO_BUFFER script = {0};
        if ((*member)->kind == MEMBER_DEBIAN &&
            !member_read(*member, "DEBIAN/postinst", &script, error))
            return false;
        alternatives_parse(buffer_slice(&script), &alternatives);
    }
    add_alternatives(layout, &alternatives);
    layout_add_link(layout, &own_links, DEBIAN_FOLDER "/usr", text_copy("."));
    expose_programs(layout);
    return true;
}
