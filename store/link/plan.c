/* From a description to a layout. */
#include "store/link/steps.h"
#include "store/unpack/moves.h"
#include "store/unpack/prefix.h"
#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"

static const char *const kind_names[MEMBER_KIND_COUNT] = {
    [MEMBER_CONDA] = "conda", [MEMBER_WHEEL] = "wheel",       [MEMBER_DEBIAN] = "debian",
    [MEMBER_PLAIN] = "plain", [MEMBER_BUILT] = "built",       [MEMBER_COPY] = "copy",
    [MEMBER_TEXT] = "text",   [MEMBER_PROGRAMS] = "programs",
};

static bool list_files(struct link_member *member, struct error *error)
{
    AUTO_BUFFER text = {0};
    bool listed =
        member->kind == MEMBER_BUILT || member->kind == MEMBER_COPY
            ? file_list_print(member->physical, (struct file_list_options){0}, &text, error)
            : member_read(member, FILE_LIST_NAME, &text, error);
    return listed && file_list_parse(&text, &member->files, error);
}

static bool open_member(const struct layout *layout, json_t *json, struct link_member *member,
                        struct error *error)
{
    *member = (struct link_member){.name = json_text_at(json, "name") ?: "a member",
                                   .path = json_text_at(json, "path"),
                                   .yields = json_is_true(json_object_get(json, "yields")),
                                   .json = json};
    const char *kind = json_text_at(json, "kind") ?: "";
    while (member->kind < MEMBER_KIND_COUNT && !text_equal(kind_names[member->kind], kind))
        member->kind++;
    bool needs_host = member->kind == MEMBER_COPY || member->kind == MEMBER_PROGRAMS;
    if (member->kind == MEMBER_KIND_COUNT || (needs_host && layout->target.glibc))
        return error_set(error, "a member of the kind '%s' cannot be linked here", kind);
    if (member->kind == MEMBER_TEXT)
        return true;
    if (!store_path_check(slice_of(member->path ?: ""), error))
        return false;
    member->physical = store_physical_path(layout->target.store, member->path);
    return moves_check(json_object_get(json, "moves"), error) &&
           moves_check(json_object_get(json, "laterMoves"), error) &&
           (member->kind == MEMBER_PROGRAMS || list_files(member, error));
}

void moved_add(struct layout *layout, const struct link_member *member, const char *name,
               const struct listed_file *file)
{
    const struct moves moves = {
        {json_object_get(member->json, "moves"), json_object_get(member->json, "laterMoves")},
        .rooted = member->kind == MEMBER_DEBIAN};
    if (!json_array_size(moves.stages[0]) && !json_array_size(moves.stages[1])) {
        layout_add_file(layout, member, name, file);
        return;
    }
    struct unpack_entry entry = {.kind = file->type == TREE_LINK ? UNPACK_SYMLINK : UNPACK_FILE};
    buffer_append_text(&entry.path, name);
    buffer_append_text(&entry.target, file->target ?: "");
    bool kept = moves_apply_to_entry(&moves, &entry);
    if (kept && file->type == TREE_LINK)
        layout_add_link(layout, member, entry.path.data, buffer_take(&entry.target));
    else if (kept)
        layout_add_file(layout, member, entry.path.data, file);
    buffer_free(&entry.path);
    buffer_free(&entry.target);
}

static void add_texts(struct layout *layout, const struct link_member *member)
{
    const char *name;
    json_t *value;
    json_object_foreach (json_object_get(member->json, "links"), name, value)
        layout_add_link(layout, member, name, text_copy(json_string_value(value) ?: "."));
    json_object_foreach (json_object_get(member->json, "files"), name, value)
        layout_add_text(layout, member, name, text_copy(json_string_value(value) ?: ""), false);
    json_object_foreach (json_object_get(member->json, "scripts"), name, value)
        layout_add_text(layout, member, name, text_copy(json_string_value(value) ?: ""), true);
}

/* "programsOf" is the store path to list, where the shared folder has its dependencies' too. */
static bool add_programs(struct layout *layout, const struct link_member *member,
                         struct error *error)
{
    const char *listed = json_text_at(member->json, "programsOf") ?: member->path;
    if (!store_path_check(slice_of(listed), error))
        return false;
    AUTO_FREE char *physical = store_physical_path(layout->target.store, listed);
    AUTO_FREE char *folder = NULL;
    AUTO_STRINGS names = {0};
    if (prefix_look_up(&(struct prefix){listed, physical}, "bin", &folder) == PREFIX_DIRECTORY &&
        !directory_list(AT_FDCWD, folder, &names, error))
        return false;
    VECTOR_EACH (program, &names) {
        AUTO_FREE char *name = path_join("bin", *program);
        layout_add_link(layout, member, name, path_join(member->path, name));
    }
    return true;
}

static void add_copy(struct layout *layout, const struct link_member *member)
{
    VECTOR_EACH (file, &member->files) {
        AUTO_FREE char *name = text_format("%s%s%s", store_path_base_name(member->path),
                                           *file->name ? "/" : "", file->name);
        layout_add_file(layout, member, name, file);
    }
}

static bool add_member(struct layout *layout, const struct link_member *member, struct error *error)
{
    switch (member->kind) {
    case MEMBER_CONDA: return conda_add(layout, member, error);
    case MEMBER_WHEEL: return wheel_add(layout, member, error);
    case MEMBER_PROGRAMS: return add_programs(layout, member, error);
    case MEMBER_DEBIAN: debian_add(layout, member); return true;
    case MEMBER_COPY: add_copy(layout, member); return true;
    case MEMBER_TEXT: add_texts(layout, member); return true;
    default:
        VECTOR_EACH (file, &member->files)
            moved_add(layout, member, file->name, file);
        return true;
    }
}

static void note_clashes(struct layout *layout)
{
    const char *pair;
    json_t *clash;
    json_object_foreach (layout->clashes, pair, clash) {
        const json_t *packages = json_object_get(clash, "packages");
        const json_t *files = json_object_get(clash, "files");
        const char *winner = json_string_value(json_array_get(packages, 0));
        size_t more = json_array_size(files) - 1;
        AUTO_FREE char *others = more ? text_format(" and %zu more", more) : text_copy("");
        json_object_update(
            layout_note(layout, "clash", "if they are alternatives, request only one of them",
                        "%s and %s both write '%s'%s; %s wins", winner,
                        json_string_value(json_array_get(packages, 1)),
                        json_string_value(json_array_get(files, 0)) ?: "a file", others, winner),
            clash);
    }
}

bool layout_make(struct layout *layout, struct link_target target, json_t *description,
                 struct error *error)
{
    *layout =
        (struct layout){target, description, .clashes = json_object(), .findings = json_array()};
    size_t index;
    json_t *json;
    json_array_foreach (json_object_get(description, "members"), index, json) {
        struct link_member *member = NEW(struct link_member);
        VECTOR_PUSH(&layout->members, member);
        if (!open_member(layout, json, member, error) || !add_member(layout, member, error))
            return error_context(error, "cannot link %s", member->name);
    }
    if (!debian_finish(layout, error) || !relocation_finish(layout, error))
        return false;
    scripts_finish(layout);
    python_finish(layout);
    libraries_finish(layout);
    note_clashes(layout);
    return true;
}
