#include "store/unpack/linkage.h"

#include "store/elf/elf_edit.h"
#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"

#define LOADER "ld-linux-x86-64.so.2"

/* A folder of one prefix that holds shared libraries. */
struct library_folder {
    char *path;               /* logical */
    struct strings libraries; /* a set */
};

/* The folders of one name, in the order of their prefixes. */
struct folder_listing {
    struct library_folder *items;
    size_t count;
    size_t capacity;
};

/* The folders that one file may take libraries from, in the order of search. */
struct library_search {
    const struct library_folder **items;
    size_t count;
    size_t capacity;
};

void linkage_free(struct linkage *linkage)
{
    VECTOR_EACH (entry, &linkage->listings) {
        struct folder_listing *listing = entry->value;
        VECTOR_EACH (folder, listing) {
            free(folder->path);
            strings_free(&folder->libraries);
        }
        free(listing->items);
        free(listing);
    }
    map_free(&linkage->listings);
    strings_free(&linkage->standard_folders);
}

static bool list_folder(struct folder_listing *listing, const struct prefix *prefix,
                        const char *name, struct error *error)
{
    AUTO_FREE char *physical = NULL;
    AUTO_STRINGS entries = {0};
    if (prefix_look_up(prefix, name, &physical) != PREFIX_DIRECTORY)
        return true;
    if (!directory_list(AT_FDCWD, physical, &entries, error))
        return false;
    struct library_folder folder = {0};
    VECTOR_EACH (entry, &entries)
        if (text_ends_with(*entry, ".so") || strstr(*entry, ".so."))
            strings_add(&folder.libraries, *entry);
    if (folder.libraries.count) {
        folder.path = *name ? path_join(prefix->path, name) : text_copy(prefix->path);
        VECTOR_PUSH(listing, folder);
    }
    return true;
}

static bool search_add(struct library_search *search, struct linkage *linkage, const char *name,
                       struct error *error)
{
    struct folder_listing *listing = map_get(&linkage->listings, name);
    if (!listing) {
        listing = NEW(struct folder_listing);
        map_put(&linkage->listings, name, listing);
        VECTOR_EACH (prefix, linkage->prefixes)
            if (!list_folder(listing, prefix, name, error))
                return false;
    }
    VECTOR_EACH (folder, listing)
        VECTOR_PUSH(search, folder);
    return true;
}

static const struct library_folder *search_find(const struct library_search *search,
                                                const char *library)
{
    VECTOR_EACH (folder, search)
        if (strings_set_has(&(*folder)->libraries, library))
            return *folder;
    return NULL;
}

static bool skip_origin(struct slice *entry)
{
    return slice_skip_prefix(entry, "$ORIGIN") || slice_skip_prefix(entry, "${ORIGIN}");
}

/* The folder that an RPATH entry meant when all packages shared one prefix, or NULL. */
static char *folder_meant(const struct prefixes *prefixes, const char *file, struct slice entry)
{
    if (skip_origin(&entry)) {
        AUTO_FREE char *origin = path_parent(file);
        return prefix_name_from(origin, entry);
    }
    VECTOR_EACH (prefix, prefixes)
        if (slice_skip_prefix(&entry, prefix->path))
            return prefix_name_from("", entry);
    bool absolute = slice_skip_prefix(&entry, "/usr/") || slice_skip_prefix(&entry, "/");
    return absolute ? prefix_name_from("", entry) : NULL;
}

static bool is_stub(const char *name)
{
    return strstr(name, "/stubs/") || text_ends_with(name, "/stubs");
}

static bool search_open(struct library_search *search, struct linkage *linkage, const char *file,
                        const struct elf *elf, struct error *error)
{
    struct slice rest = elf_rpath(elf), entry;
    while (slice_next_field(&rest, ':', &entry)) {
        AUTO_FREE char *name = folder_meant(linkage->prefixes, file, entry);
        if (name && !is_stub(name) && !search_add(search, linkage, name, error))
            return false;
    }
    VECTOR_EACH (name, &linkage->standard_folders)
        if (!search_add(search, linkage, *name, error))
            return false;
    return true;
}

static void add_once(struct strings *rpath, const char *folder)
{
    if (!strings_contain(rpath, folder))
        strings_add(rpath, folder);
}

/* The C library goes on the RPATH of programs only. Libraries inherit it from there, and so suit a
 * program that runs on another one. */
static void add_folder(struct strings *rpath, const struct library_folder *folder)
{
    if (folder && !strings_set_has(&folder->libraries, LOADER))
        add_once(rpath, folder->path);
}

/* First the folders that loading needs, and then those that only dlopen may ever reach. */
static void add_libraries(struct strings *rpath, const struct library_search *search,
                          const struct elf *elf)
{
    Elf64_Dyn entry;
    for (size_t i = 0; elf_dynamic_entry(elf, i, &entry); i++) {
        if (entry.d_tag == DT_NEEDED) {
            AUTO_FREE char *library = slice_copy(elf_dynamic_string(elf, entry.d_un.d_val));
            add_folder(rpath, search_find(search, library));
        }
    }
    VECTOR_EACH (folder, search)
        add_folder(rpath, *folder);
}

/* When a composed prefix holds the program, these give it the libraries of all the members. */
static void add_relative_folders(struct strings *rpath, const struct elf *elf)
{
    struct slice rest = elf_rpath(elf), entry;
    while (slice_next_field(&rest, ':', &entry)) {
        AUTO_FREE char *folder = slice_copy(entry);
        if (skip_origin(&entry) && !is_stub(folder))
            add_once(rpath, folder);
    }
}

static bool write_paths(const struct linkage *linkage, const char *name, const struct elf *elf,
                        const char *interpreter, const struct strings *folders, struct error *error)
{
    AUTO_FREE char *path = path_join(linkage->prefixes->items->physical, name);
    AUTO_FREE char *rpath = folders->count ? strings_join(folders, ":") : text_copy("$ORIGIN");
    AUTO_CLOSE int descriptor = -1;
    return file_open(AT_FDCWD, path, O_WRONLY, &descriptor, error) &&
           elf_edit_paths(descriptor, elf, interpreter, rpath, error);
}

static bool relocate_program(struct linkage *linkage, const char *name, const struct elf *elf,
                             const struct library_search *search, struct error *error)
{
    AUTO_FREE struct library_search standard = {0};
    VECTOR_EACH (folder, &linkage->standard_folders)
        if (!search_add(&standard, linkage, *folder, error))
            return false;
    AUTO_FREE char *old = slice_copy(elf_interpreter(elf));
    const struct library_folder *c_library = search_find(&standard, path_base_name(old));
    if (!c_library)
        return true; /* It is for another system, as a package's test data may be. */

    AUTO_STRINGS rpath = {0};
    strings_add(&rpath, c_library->path);
    add_relative_folders(&rpath, elf);
    add_libraries(&rpath, search, elf);
    if (linkage->driver_folder)
        strings_add(&rpath, linkage->driver_folder);
    AUTO_FREE char *interpreter = path_join(c_library->path, path_base_name(old));
    return write_paths(linkage, name, elf, interpreter, &rpath, error);
}

/* As ldconfig would. It lets a program's RPATH name the one folder where a library really is. */
static bool link_soname(const struct linkage *linkage, const char *name, const struct elf *elf,
                        struct error *error)
{
    AUTO_FREE char *soname = slice_copy(elf_dynamic_text(elf, DT_SONAME));
    AUTO_FREE char *folder = path_parent(name);
    if (!strstr(soname, ".so") || strchr(soname, '/') ||
        !strings_contain(&linkage->standard_folders, folder))
        return true;
    const struct prefix *own = linkage->prefixes->items;
    AUTO_FREE char *link = path_join(folder, soname);
    return prefix_look_up(own, link, NULL) != PREFIX_NOTHING ||
           prefix_link(own, link, path_base_name(name), error);
}

/* A library that is not on the RPATH must be missing, not taken from the host: the host's are built
 * for another C library. Spoiling one letter of each name that the loader falls back on does that.
 */
static bool blind_loader(const struct prefix *own, const char *name, const struct elf *elf,
                         struct error *error)
{
    static const char *const endings[] = {
        "/ld.so.cache", "/ld.so.preload", "/lib/", "/lib64/", "/x86_64-linux-gnu/",
    };
    AUTO_BUFFER loader = {0};
    buffer_append_slice(&loader, elf->file);
    for (size_t i = 0; i < ARRAY_LENGTH(endings); i++) {
        char *found;
        while ((found = memmem(loader.data, loader.length, endings[i], strlen(endings[i]) + 1)))
            found[1] = '-';
    }
    return prefix_rewrite(own, name, buffer_slice(&loader), error);
}

bool linkage_relocate(struct linkage *linkage, const char *name, const struct elf *elf,
                      struct error *error)
{
    if (elf->header.e_machine != EM_X86_64 || is_stub(name))
        return true;
    if (slice_is(elf_dynamic_text(elf, DT_SONAME), LOADER))
        return blind_loader(linkage->prefixes->items, name, elf, error);
    if (!elf_dynamic_text(elf, DT_NEEDED).length)
        return link_soname(linkage, name, elf, error);

    AUTO_FREE struct library_search search = {0};
    if (!search_open(&search, linkage, name, elf, error))
        return false;
    if (elf_is_program(elf))
        return relocate_program(linkage, name, elf, &search, error);
    AUTO_STRINGS rpath = {0};
    add_libraries(&rpath, &search, elf);
    return link_soname(linkage, name, elf, error) &&
           (!(rpath.count || elf_rpath(elf).length) ||
            write_paths(linkage, name, elf, NULL, &rpath, error));
}
