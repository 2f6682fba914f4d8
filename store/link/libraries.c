/* Sees that programs and libraries find the prefix's libraries, and names those that it lacks. */
#include <fnmatch.h>

#include "store/elf/loader_cache.h"
#include "store/gpu/driver.h"
#include "store/link/steps.h"
#include "store/unpack/prefix.h"
#include "store/util/path.h"
#include "store/util/text.h"

/* A larger library is not copied for the sake of its search path. It gets links beside it. */
enum { COPY_LIMIT = 16 << 20, SHOWN_PACKAGES = 3 };

static const struct link_member own_links = {MEMBER_TEXT, "kiln", .yields = true};

struct library_check {
    struct layout *layout;
    struct map base_names[2]; /* the sets of all shared libraries: the others', and Debian's */
    json_t *absent; /* from each library that it lacks to the set of packages that need it */
};

static bool is_c_library(const char *soname)
{
    static const char *const names[] = {"ld-linux-x86-64.so.2", "libBrokenLocale.so.1",
                                        "libanl.so.1",          "libc.so.6",
                                        "libdl.so.2",           "libm.so.6",
                                        "libmvec.so.1",         "libnsl.so.1",
                                        "libpthread.so.0",      "libresolv.so.2",
                                        "librt.so.1",           "libthread_db.so.1",
                                        "libutil.so.1"};
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
        if (text_equal(soname, names[i]))
            return true;
    return false;
}

/* builtin:link-1 must never change, so it cannot go by the list that grows with each driver. */
static bool is_driver(const char *soname)
{
    return text_starts_with(soname, "libcuda.so") || text_starts_with(soname, "libnvidia-");
}

/* Debian's libraries serve only each other. */
static bool is_debian(const struct link_entry *entry)
{
    return text_starts_with(entry->name, DEBIAN_FOLDER "/");
}

/* The name of the folder that an entry of a search path means, or NULL if that is outside. */
static char *folder_meant(const struct layout *layout, const struct link_entry *entry,
                          struct slice folder)
{
    AUTO_FREE char *origin = path_parent(entry->name);
    if (slice_skip_prefix(&folder, "$ORIGIN") || slice_skip_prefix(&folder, "${ORIGIN}"))
        return prefix_name_from(origin, folder);
    if (slice_skip_prefix(&folder, layout->target.prefix) ||
        (entry->file->placeholder && slice_skip_prefix(&folder, entry->file->placeholder)))
        return prefix_name_from("", folder);
    return entry->member->kind == MEMBER_DEBIAN && slice_skip_prefix(&folder, "/")
               ? debian_name(folder)
               : NULL;
}

/* The folders of the prefix that the file's own search path names. */
static void list_folders(const struct layout *layout, const struct link_entry *entry,
                         struct strings *folders)
{
    struct slice rest = slice_of(entry->rpath ?: entry->file->rpath ?: ""), field;
    while (slice_next_field(&rest, ':', &field)) {
        AUTO_FREE char *name = folder_meant(layout, entry, field);
        AUTO_FREE char *real = name ? layout_resolve(layout, name) : NULL;
        if (real && map_has(&layout->folders, real) && !strings_contain(folders, real))
            strings_add(folders, real);
    }
}

static bool holds(const struct layout *layout, const char *folder, const char *soname)
{
    AUTO_FREE char *name = path_join(folder, soname);
    return layout_find(layout, name);
}

static char *relative_to(const char *folder, const char *name)
{
    AUTO_FREE char *from = path_join("/", folder);
    AUTO_FREE char *to = path_join("/", name);
    return path_relative(from, to);
}

/* Gives it a DT_RPATH of `folders` and then the standard ones. */
static void set_rpath(const struct layout *layout, struct link_entry *entry,
                      const struct strings *folders)
{
    bool debian = entry->member->kind == MEMBER_DEBIAN, in_store = layout->target.glibc;
    AUTO_STRINGS names = {0};
    AUTO_STRINGS rpath = {0};
    strings_add_all(&names, folders);
    strings_add_words(&names,
                      debian ? SLICE(DEBIAN_LIBRARIES " " DEBIAN_FOLDER "/lib") : SLICE("lib"));
    if (in_store && entry->file->loader && !debian)
        strings_add(&rpath, layout->target.glibc);
    VECTOR_EACH (name, &names) {
        AUTO_FREE char *folder = path_join(layout->target.prefix, *name);
        if (!strings_contain(&rpath, folder))
            strings_add(&rpath, folder);
    }
    if (in_store && entry->file->loader)
        strings_add(&rpath, DRIVER_FOLDER);
    entry->rpath = strings_join(&rpath, ":");
    if (!entry->file->loader)
        return;
    const char *loader = path_base_name(HOST_LOADER);
    entry->loader = debian
                        ? text_format("%s/" DEBIAN_LIBRARIES "/%s", layout->target.prefix, loader)
                    : in_store ? path_join(layout->target.glibc, loader)
                               : text_copy(entry->file->loader);
}

static void link_beside(struct layout *layout, const char *folder, const struct strings *sonames)
{
    VECTOR_EACH (soname, sonames) {
        AUTO_FREE char *name = path_join(folder, *soname);
        AUTO_FREE char *in_prefix = path_join("lib", *soname);
        char *target = is_c_library(*soname) ? path_join(layout->target.glibc, *soname)
                       : is_driver(*soname)  ? path_join(DRIVER_FOLDER, *soname)
                                             : relative_to(folder, in_prefix);
        layout_add_link(layout, &own_links, name, target);
    }
}

static void note_absent(struct library_check *check, const struct link_entry *entry,
                        const char *soname)
{
    if (!json_object_get(check->absent, soname))
        json_object_set_new(check->absent, soname, json_object());
    json_object_set_new(json_object_get(check->absent, soname), entry->member->name, json_true());
}

/* Lists the libraries that a program's RPATH would lead to, and the file's own does not. One that
 * lies anywhere else in the prefix is left to the package, which loads it first, as PyTorch does.
 */
static void find_unreached(struct library_check *check, const struct link_entry *entry,
                           const struct strings *folders, struct strings *unreached)
{
    const struct layout *layout = check->layout;
    AUTO_STRINGS needed = {0};
    strings_add_words(&needed, slice_of(entry->file->needed));
    VECTOR_EACH (soname, &needed) {
        bool reached = strchr(*soname, '/');
        VECTOR_EACH (folder, folders)
            reached = reached || holds(layout, *folder, *soname);
        if (reached)
            continue;
        bool of_system = is_c_library(*soname) || is_driver(*soname);
        if (of_system ? layout->target.glibc != NULL : holds(layout, "lib", *soname))
            strings_add(unreached, *soname);
        else if (!of_system && !driver_owns_library(*soname) &&
                 !map_has(&check->base_names[is_debian(entry)], *soname))
            note_absent(check, entry, *soname);
    }
}

static void check_entry(struct library_check *check, struct link_entry *entry)
{
    struct layout *layout = check->layout;
    const struct listed_file *file = entry->file;
    AUTO_STRINGS folders = {0};
    AUTO_STRINGS unreached = {0};
    list_folders(layout, entry, &folders);
    find_unreached(check, entry, &folders, &unreached);
    if (entry->member->kind == MEMBER_DEBIAN) {
        if (file->loader || file->rpath)
            set_rpath(layout, entry, &folders);
    } else if (file->loader) {
        if (unreached.count)
            set_rpath(layout, entry, &folders);
    } else if (file->runpath && unreached.count) {
        if (file->size <= COPY_LIMIT || !folders.count) {
            set_rpath(layout, entry, &folders);
            return;
        }
        if (layout->target.glibc)
            strings_add_words(&unreached, SLICE(DRIVER_CUDA_LIBRARY " libnvidia-ml.so.1"));
        link_beside(layout, folders.items[0], &unreached);
    }
}

/* The description's "libraryPackages" is a list of [PATTERN, PACKAGE]. */
static const char *package_of(const struct layout *layout, const char *soname)
{
    size_t index;
    json_t *rule;
    json_array_foreach (json_object_get(layout->description, "libraryPackages"), index, rule)
        if (fnmatch(json_string_value(json_array_get(rule, 0)) ?: "", soname, 0) == 0)
            return json_string_value(json_array_get(rule, 1));
    return NULL;
}

/* The description's "optionalLibraries" has a list of patterns for each pattern of packages. */
static bool is_optional(const struct layout *layout, const char *package, const char *soname)
{
    JSON_EACH_MEMBER (name, libraries, json_object_get(layout->description, "optionalLibraries"))
        JSON_EACH (library, libraries)
            if (fnmatch(name, package, 0) == 0 &&
                fnmatch(json_string_value(library) ?: "", soname, 0) == 0)
                return true;
    return false;
}

static void note_library(struct layout *layout, const char *soname, json_t *needers)
{
    AUTO_STRINGS packages = {0};
    AUTO_BUFFER shown = {0};
    const char *name;
    json_t *ignored;
    bool optional = true;
    json_object_foreach (needers, name, ignored) {
        if (packages.count < SHOWN_PACKAGES)
            buffer_format(&shown, "%s%s", packages.count ? ", " : "", name);
        strings_add(&packages, name);
        optional = optional && is_optional(layout, name, soname);
    }
    AUTO_FREE char *on_host = loader_cache_find(soname);
    const char *package = package_of(layout, soname);
    AUTO_FREE char *hint = package
                               ? text_format("pin it with 'kiln add %s'", package)
                               : text_format("look for its package with 'kiln search --conda %.*s'",
                                             (int)strcspn(soname, "."), soname);
    json_t *finding = layout_note(
        layout, "library", hint, "%s is %s; it is needed by %s%s", soname,
        on_host ? "taken from this host" : "neither in the environment nor on this host",
        buffer_text(&shown), packages.count > SHOWN_PACKAGES ? " and others" : "");
    json_object_update_new(finding, json_pack("{ss ss? ss? so sb}", "library", soname, "host",
                                              on_host, "pin", package, "packages",
                                              json_from_strings(&packages), "optional", optional));
}

/* What kiln built was checked then, and a compiler's sysroot and stubs are never loaded. */
static bool is_loaded(const struct link_entry *entry)
{
    return entry->file && entry->file->needed && entry->member->kind <= MEMBER_PLAIN &&
           !strstr(entry->name, "/sysroot/") && !strstr(entry->name, "/stubs/");
}

void libraries_finish(struct layout *layout)
{
    AUTO_JSON *absent = json_object();
    struct library_check check = {layout, .absent = absent};
    AUTO_VECTOR(struct link_entry *) loaded = {0};
    VECTOR_EACH (slot, &layout->entries) {
        if (is_loaded(slot->value))
            VECTOR_PUSH(&loaded, slot->value);
        const char *name = path_base_name(slot->key);
        if (strstr(name, ".so") && !strstr(slot->key, "/sysroot/"))
            map_add(&check.base_names[is_debian(slot->value)], name);
    }
    VECTOR_EACH (entry, &loaded)
        check_entry(&check, *entry);
    map_free(&check.base_names[false]);
    map_free(&check.base_names[true]);

    const char *soname;
    json_t *needers;
    if (!layout->target.glibc)
        json_object_foreach (absent, soname, needers)
            note_library(layout, soname, needers);
}
