#include "store/link/relocation.h"

#include "store/elf/elf.h"
#include "store/link/host_glibc.h"
#include "store/link/shared.h"
#include "store/link/steps.h"
#include "store/util/file.h"
#include "store/util/mapping.h"
#include "store/util/path.h"
#include "store/util/text.h"

#define PREFIX_MARK "@prefix@"

/* Finds the store path of the closure that `text` starts with. */
static const char *mentioned(const struct layout *layout, struct slice text)
{
    struct slice rest = text;
    if (!slice_skip_prefix(&rest, STORE_DIRECTORY "/") || rest.length < STORE_DIGEST_LENGTH)
        return NULL;
    const struct map_entry *found =
        map_find(&layout->closure, (struct slice){rest.data, STORE_DIGEST_LENGTH});
    return found && slice_skip_prefix(&text, found->value) ? found->value : NULL;
}

/* Moves `rest` to the next mention of the store's directory, if there is one. */
static bool next_mention(struct slice *rest)
{
    const char *found =
        rest->length ? memmem(rest->data, rest->length, STORE_DIRECTORY, strlen(STORE_DIRECTORY))
                     : NULL;
    if (found)
        *rest = (struct slice){found, rest->length - (size_t)(found - rest->data)};
    return found;
}

static bool is_host_glibc(const char *path)
{
    struct slice name = slice_of(store_path_name(path));
    return slice_skip_prefix(&name, "glibc-") && host_glibc_offers(name.data);
}

static bool is_member(const struct layout *layout, const char *path)
{
    VECTOR_EACH (member, &layout->members)
        if ((*member)->kind == MEMBER_BUILT && text_equal((*member)->path, path))
            return true;
    return false;
}

/* A build saw locked packages through such a path, as the environment's programs do the prefix. */
static bool is_prefix(const struct layout *layout, const char *path)
{
    AUTO_FREE char *logical = path_join(path, ".members");
    AUTO_FREE char *list = store_physical_path(layout->target.store, logical);
    return file_exists(AT_FDCWD, list);
}

/* Whether a mention of `path`, with `after` following it, can mean the prefix. */
static bool prefix_serves(const struct layout *layout, const struct link_member *member,
                          const char *path, struct slice after)
{
    if (is_member(layout, path))
        return true;
    if (!member || member->kind != MEMBER_BUILT)
        return false;
    size_t length = 0;
    while (length < after.length && after.data[length] &&
           !strchr(" \t\n\"':;,)", after.data[length]))
        length++;
    AUTO_FREE char *name =
        length > 1 ? slice_copy((struct slice){after.data + 1, length - 1}) : NULL;
    if (name && layout_find(layout, name))
        return true;
    return (!name || map_has(&layout->folders, name)) && is_prefix(layout, path);
}

static char *share(struct layout *layout, const char *path)
{
    if (!text_equal(path, layout->target.origin) && !strings_contain(&layout->shared, path))
        strings_add(&layout->shared, path);
    return shared_path(layout->target.store, path);
}

static void relocate_text(struct layout *layout, const struct link_member *member,
                          struct slice rest, struct buffer *result)
{
    for (const char *start = rest.data;; start = rest.data) {
        if (!next_mention(&rest)) {
            buffer_append_slice(result, rest);
            return;
        }
        buffer_append(result, start, (size_t)(rest.data - start));
        const char *path = mentioned(layout, rest);
        slice_skip_prefix(&rest, path ?: STORE_DIRECTORY);
        /* A toolchain's scripts tell its files from others by the pattern for any store path. */
        bool any = !path && rest.length >= 2 && memcmp(rest.data, "/*", 2) == 0;
        AUTO_FREE char *real = any     ? shared_path(layout->target.store, STORE_DIRECTORY)
                               : !path ? text_copy(STORE_DIRECTORY)
                               : prefix_serves(layout, member, path, rest)
                                   ? text_copy(layout->target.prefix)
                                   : share(layout, path);
        buffer_append_text(result, real);
    }
}

char *relocation_expand(struct layout *layout, const char *text)
{
    AUTO_BUFFER result = {0};
    for (;;) {
        const char *mark = strstr(text, PREFIX_MARK);
        struct slice piece = {text, mark ? (size_t)(mark - text) : strlen(text)};
        if (layout->target.glibc)
            buffer_append_slice(&result, piece);
        else
            relocate_text(layout, NULL, piece, &result);
        if (!mark)
            return buffer_take(&result);
        buffer_append_text(&result, layout->target.prefix);
        text = mark + strlen(PREFIX_MARK);
    }
}

/* Whether the prefix's folder of this name has the libraries that the store path's would give. */
static bool prefix_has_libraries(const struct layout *layout, const struct link_entry *entry,
                                 const char *path, const char *folder)
{
    const char *name = folder + strlen(path) + (folder[strlen(path)] == '/');
    AUTO_FREE char *physical = store_physical_path(layout->target.store, folder);
    AUTO_STRINGS offered = {0};
    AUTO_STRINGS needed = {0};
    AUTO_ERROR unreadable = {0};
    directory_list(AT_FDCWD, physical, &offered, &unreadable);
    strings_add_words(&needed, slice_of(entry->file->needed));
    bool only_needed = is_prefix(layout, path);
    VECTOR_EACH (library, &offered) {
        AUTO_FREE char *own = path_join(name, *library);
        if ((only_needed ? strings_contain(&needed, *library) : strstr(*library, ".so") != NULL) &&
            !layout_find(layout, own))
            return false;
    }
    return only_needed || offered.count;
}

/* NULL drops the folder. */
static char *relocate_folder(struct layout *layout, const struct link_entry *entry,
                             const char *folder)
{
    const char *path = mentioned(layout, slice_of(folder));
    if (!path)
        return text_starts_with(folder, "/nix/") ? NULL : text_copy(folder);
    if (is_host_glibc(path))
        return NULL;
    bool own = is_member(layout, path) || (entry->member->kind == MEMBER_BUILT &&
                                           prefix_has_libraries(layout, entry, path, folder));
    AUTO_FREE char *root = own ? text_copy(layout->target.prefix) : share(layout, path);
    return text_format("%s%s", root, folder + strlen(path));
}

static void relocate_search_path(struct layout *layout, struct link_entry *entry)
{
    const char *loader = entry->file->loader, *old = entry->file->rpath ?: "";
    const char *c_library = loader ? mentioned(layout, slice_of(loader)) : NULL;
    if (!c_library && !strstr(old, "/nix/"))
        return;
    AUTO_STRINGS folders = {0};
    struct slice rest = slice_of(old), field;
    while (slice_next_field(&rest, ':', &field)) {
        AUTO_FREE char *folder = slice_copy(field);
        AUTO_FREE char *real = relocate_folder(layout, entry, folder);
        if (real && !strings_contain(&folders, real))
            strings_add(&folders, real);
    }
    entry->rpath = folders.count ? strings_join(&folders, ":") : text_copy("$ORIGIN");
    if (c_library && !is_host_glibc(c_library)) {
        AUTO_FREE char *root = share(layout, c_library);
        entry->loader = text_format("%s%s", root, loader + strlen(c_library));
    } else if (loader) {
        entry->loader = text_copy(c_library ? HOST_LOADER : loader);
    }
}

static bool lies_in(const char *byte, struct slice slice)
{
    return byte >= slice.data && byte < slice.data + slice.length;
}

/* Debug information does not count, nor do the strings that relocate_search_path replaces. */
static bool is_used(const struct elf *elf, const char *mention)
{
    if (lies_in(mention, elf_rpath(elf)) || lies_in(mention, elf_interpreter(elf)))
        return false;
    size_t offset = (size_t)(mention - elf->file.data);
    Elf64_Phdr segment;
    for (size_t i = 0; elf_segment(elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && offset - segment.p_offset < segment.p_filesz)
            return true;
    return false;
}

static void note_too_long(struct layout *layout, const struct link_entry *entry, const char *path)
{
    json_object_set_new(
        layout_note(layout, "store-path", "keep the store or the project under a shorter path",
                    "'%s' has '%s' built in, and no real folder has a name as short", entry->name,
                    path),
        "packages", json_pack("[s]", entry->member->name));
}

/* Nothing in a binary file can move, so a shorter name is padded with slashes. */
static bool relocate_binary(struct layout *layout, struct link_entry *entry, struct slice contents,
                            struct error *error)
{
    struct elf elf;
    bool is_elf = elf_open(contents, &elf), noted = false;
    for (struct slice rest = contents; next_mention(&rest);) {
        size_t offset = (size_t)(rest.data - contents.data);
        const char *path = !is_elf || is_used(&elf, rest.data) ? mentioned(layout, rest) : NULL;
        slice_skip_prefix(&rest, path ?: STORE_DIRECTORY);
        if (!path)
            continue;
        size_t room = strlen(path);
        AUTO_FREE char *real = NULL;
        if (strlen(layout->target.prefix) <= room &&
            prefix_serves(layout, entry->member, path, rest))
            real = text_copy(layout->target.prefix);
        else if (!shared_short_name(layout->target.store, path, room, &real, error))
            return false;
        else if (real)
            free(share(layout, path));
        if (real) {
            char *padded = memory_zeroed(room + 1, 1);
            memset(padded, '/', room);
            memcpy(padded + room - strlen(real), real, strlen(real));
            VECTOR_PUSH(&entry->patches, (struct link_patch){offset, padded});
        } else if (!noted && is_elf && entry->member->kind == MEMBER_BUILT) {
            note_too_long(layout, entry, path);
            noted = true;
        }
    }
    return true;
}

static bool relocate_file(struct layout *layout, struct link_entry *entry, struct error *error)
{
    /* Python corrects the file name in bytecode as it loads it. */
    if (text_ends_with(entry->name, ".pyc"))
        return true;
    AUTO_FREE char *source = *entry->file->name
                                 ? path_join(entry->member->physical, entry->file->name)
                                 : text_copy(entry->member->physical);
    AUTO_MAPPING contents = {0};
    if (!mapping_open(AT_FDCWD, source, &contents, error))
        return false;
    if (entry->file->needed)
        relocate_search_path(layout, entry);
    if (!next_mention(&(struct slice){contents.data, contents.length}))
        return true;
    if (memchr(contents.data, '\0', contents.length))
        return relocate_binary(layout, entry, contents, error);
    AUTO_BUFFER text = {0};
    relocate_text(layout, entry->member, contents, &text);
    entry->text = buffer_take(&text);
    return true;
}

static bool load_closure(struct layout *layout, struct error *error)
{
    AUTO_STRINGS origin = {0};
    AUTO_STRINGS closure = {0};
    strings_add(&origin, layout->target.origin);
    if (!store_closure(layout->target.store, &origin, &closure, error))
        return false;
    VECTOR_EACH (path, &closure)
        map_insert(&layout->closure, store_path_digest(*path))->value = text_copy(*path);
    return true;
}

bool relocation_finish(struct layout *layout, struct error *error)
{
    bool real = !layout->target.glibc;
    if (real && !load_closure(layout, error))
        return false;
    VECTOR_EACH (slot, &layout->entries) {
        struct link_entry *entry = slot->value;
        enum member_kind kind = entry->member->kind;
        if (kind <= MEMBER_PLAIN || (!real && kind != MEMBER_TEXT))
            continue;
        if (entry->file) {
            if (!relocate_file(layout, entry, error))
                return error_context(error, "cannot relocate '%s'", entry->name);
        } else if (entry->text) {
            AUTO_FREE char *old = entry->text;
            entry->text = relocation_expand(layout, old);
        }
    }
    return true;
}
