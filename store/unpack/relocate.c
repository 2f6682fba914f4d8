#include "store/unpack/relocate.h"

#include "store/format/store_path.h"
#include "store/unpack/file_list.h"
#include "store/unpack/python/install.h"
#include "store/util/file.h"
#include "store/util/interrupt.h"
#include "store/util/mapping.h"
#include "store/util/path.h"
#include "store/util/text.h"

/* A link to a file of another package, such as libfoo.so to libfoo.so.1, becomes absolute. */
static bool relocate_link(const struct prefixes *prefixes, const struct strings *links,
                          const char *name, struct error *error)
{
    const struct prefix *own = prefixes->items;
    if (prefix_look_up(own, name, NULL) != PREFIX_NOTHING)
        return true;
    AUTO_FREE char *path = path_join(own->physical, name);
    AUTO_FREE char *target = NULL;
    if (!file_read_link(AT_FDCWD, path, &target, error))
        return false;
    AUTO_FREE char *folder = path_parent(name);
    AUTO_FREE char *linked = *target == '/' ? NULL : prefix_name_from(folder, slice_of(target));
    /* Of a chain of links only the last one changes. */
    if (!linked || strings_set_has(links, linked))
        return true;
    const struct prefix *owner = prefixes_find(prefixes, linked);
    if (!owner)
        return true;
    AUTO_FREE char *absolute = path_join(owner->path, linked);
    return prefix_link(own, name, absolute, error);
}

/* A script gets its interpreter from the package's dependencies, if they have it. */
static bool relocate_script(const struct prefixes *prefixes, const char *name, struct slice script,
                            struct error *error)
{
    struct slice word, rest;
    if (!script_interpreter(script, &word, &rest))
        return true;
    AUTO_FREE char *interpreter = slice_copy(word);
    if (path_is_within(interpreter, STORE_DIRECTORY))
        return true;
    AUTO_FREE char *program = path_join("bin", path_base_name(interpreter));
    const struct prefix *owner = *path_base_name(interpreter) && !text_equal(program, name)
                                     ? prefixes_find(prefixes, program)
                                     : NULL;
    if (!owner)
        return true;
    AUTO_BUFFER result = {0};
    buffer_format(&result, "#!%s/%s", owner->path, program);
    buffer_append_slice(&result, rest);
    return prefix_rewrite(prefixes->items, name, buffer_slice(&result), error);
}

static bool relocate_contents(struct linkage *linkage, const char *name, struct error *error)
{
    const struct prefix *own = linkage->prefixes->items;
    AUTO_FREE char *path = path_join(own->physical, name);
    struct stat status;
    if (lstat(path, &status) != 0)
        return error_system(error, "cannot examine it");
    bool executable = status.st_mode & S_IXUSR;
    if (!executable && !strstr(path_base_name(name), ".so"))
        return true;

    AUTO_MAPPING contents = {0};
    if (!mapping_open(AT_FDCWD, path, &contents, error))
        return false;
    struct elf elf;
    if (!elf_open(contents, &elf))
        return !executable || !contents.length ||
               relocate_script(linkage->prefixes, name, contents, error);
    /* It is edited in place, for where this name lies, so its other names get the old inode. */
    return (status.st_nlink == 1 || prefix_rewrite(own, name, contents, error)) &&
           linkage_relocate(linkage, name, &elf, error);
}

static bool relocate_file(struct linkage *linkage, const struct placeholders *placeholders,
                          const char *name, struct error *error)
{
    /* Bytecode is trusted without a look at its source, so it goes if the source changes. */
    AUTO_FREE char *source = python_source_of(name);
    if (source && map_has(&placeholders->files, source)) {
        AUTO_FREE char *path = path_join(linkage->prefixes->items->physical, name);
        return tree_remove(AT_FDCWD, path, error);
    }
    return placeholders_replace(placeholders, linkage->prefixes, name, error) &&
           relocate_contents(linkage, name, error);
}

bool relocate_package(struct linkage *linkage, const struct placeholders *placeholders,
                      struct error *error)
{
    AUTO_STRINGS files = {0};
    AUTO_STRINGS links = {0};
    if (!prefix_list(linkage->prefixes->items, &files, &links, error))
        return false;
    strings_make_set(&links);
    VECTOR_EACH (name, &links)
        if (!relocate_link(linkage->prefixes, &links, *name, error))
            return false;
    VECTOR_EACH (name, &files) {
        if (!interrupt_check(error))
            return false;
        if (!relocate_file(linkage, placeholders, *name, error))
            return error_context(error, "cannot relocate '%s'", *name);
    }
    return true;
}
