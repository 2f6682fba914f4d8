#include "src/export/relocation.h"

#include <fnmatch.h>
#include <unistd.h>

#include "store/elf/elf_edit.h"
#include "store/elf/loader_stub.h"
#include "store/gpu/driver.h"
#include "store/util/file.h"
#include "store/util/mapping.h"
#include "store/util/path.h"
#include "store/util/text.h"

#define SCRATCH "relocated"

char *relocation_route(const struct relocation *relocation, const char *name, struct slice path)
{
    const struct component *component = inventory_find(&relocation->job->inventory, path);
    AUTO_FREE char *root = component ? relocation->place(component) : NULL;
    if (!root)
        return NULL;
    slice_skip_prefix(&path, component->info->path);
    AUTO_FREE char *joined = text_format("/%s%.*s", root, SLICE_PRINT(path));
    AUTO_FREE char *to = path_normalise(slice_of(joined));
    AUTO_FREE char *from = text_format("/%s", name);
    AUTO_FREE char *folder = path_parent(from);
    return path_relative(folder, to);
}

static char *relocate_rpath(const struct relocation *relocation, const char *name,
                            struct slice rpath, bool is_program)
{
    AUTO_STRINGS folders = {0};
    bool wants_driver = false;
    for (struct slice folder; slice_next_field(&rpath, ':', &folder);) {
        AUTO_FREE char *route = relocation_route(relocation, name, folder);
        AUTO_FREE char *entry = route ? text_format("$ORIGIN/%s", route) : slice_copy(folder);
        wants_driver |= slice_is(folder, DRIVER_FOLDER);
        if (entry[0] && !text_starts_with(entry, "/nix/") && !strings_contain(&folders, entry))
            strings_add(&folders, entry);
    }
    /* A program's RPATH serves its libraries too, after their own. So the host's folders go there
     * alone, where they cannot hide a library of the closure. */
    if (wants_driver && is_program && relocation->driver_folders)
        strings_add(&folders, relocation->driver_folders);
    return folders.count ? strings_join(&folders, ":") : text_copy("$ORIGIN");
}

/* The old strings stay in the file, and another may share the end of one, so only the store paths
 * in them are blotted out. */
static bool blot(const struct export_job *job, int descriptor, const struct elf *elf,
                 struct slice text)
{
    char blank[STORE_NAME_OFFSET];
    memset(blank, '_', sizeof blank);
    for (; inventory_next_mention(&job->inventory, &text); text.data++, text.length--)
        if (pwrite(descriptor, blank, sizeof blank, text.data - elf->file.data) != sizeof blank)
            return false;
    return true;
}

static bool map_logical(struct store *store, struct slice path, struct slice *contents,
                        struct error *error)
{
    AUTO_FREE char *logical = slice_copy(path);
    AUTO_FREE char *real = NULL;
    if (!store_follow_links(store, logical, &real, error))
        return false;
    AUTO_FREE char *physical = store_physical_path(store, real);
    return mapping_open(AT_FDCWD, physical, contents, error);
}

static bool add_loader_stub(const struct export_job *job, int descriptor, struct slice interpreter,
                            struct error *error)
{
    AUTO_MAPPING loader_file = {0};
    AUTO_MAPPING program_file = {0};
    struct elf loader;
    struct elf program;
    if (!map_logical(job->store, interpreter, &loader_file, error) ||
        !mapping_open(job->staging.descriptor, SCRATCH, &program_file, error))
        return false;
    if (!elf_open(loader_file, &loader) || !elf_open(program_file, &program))
        return error_set(error, "its loader '%.*s' is not an ELF file", SLICE_PRINT(interpreter));
    return loader_stub_install(descriptor, &program, &loader, error);
}

static bool relocate_elf(const struct relocation *relocation, const char *name,
                         const struct elf *elf, struct slice *result, struct error *error)
{
    const struct export_job *job = relocation->job;
    struct slice interpreter = elf_interpreter(elf);
    struct slice rpath = elf_rpath(elf);
    bool is_program = inventory_find(&job->inventory, interpreter);
    if (!is_program && !memmem(rpath.data, rpath.length, "/nix/", strlen("/nix/")))
        return true;

    int at = job->staging.descriptor;
    AUTO_CLOSE int descriptor = -1;
    unlinkat(at, SCRATCH, 0);
    if (!file_write(at, SCRATCH, elf->file, 0600, error) ||
        !file_open(at, SCRATCH, O_RDWR, &descriptor, error))
        return false;
    if (!blot(job, descriptor, elf, rpath) ||
        (is_program && !blot(job, descriptor, elf, interpreter)))
        return error_system(error, "cannot write a copy of it");

    AUTO_FREE char *folders = relocate_rpath(relocation, name, rpath, is_program);
    AUTO_FREE char *loader = !is_program ? NULL
                             : relocation->host_loader
                                 ? text_copy(relocation->host_loader)
                                 : relocation_route(relocation, name, interpreter);
    AUTO_MAPPING blotted = {0};
    struct elf copy;
    return mapping_open(at, SCRATCH, &blotted, error) &&
           (elf_open(blotted, &copy) || error_set(error, "its ELF headers are damaged")) &&
           elf_edit_paths(descriptor, &copy, loader, folders, error) &&
           (!is_program || relocation->host_loader ||
            add_loader_stub(job, descriptor, interpreter, error)) &&
           mapping_open(at, SCRATCH, result, error);
}

bool relocation_apply(const struct relocation *relocation, const char *file,
                      struct packed_entry *entry, struct relocated *relocated, struct error *error)
{
    if (entry->type == TREE_LINK && text_starts_with(entry->target, STORE_DIRECTORY "/")) {
        relocated->target = relocation_route(relocation, entry->name, slice_of(entry->target));
        if (!relocated->target)
            return error_set(error, "'%s' is a link to '%s', which the export does not hold", file,
                             entry->target);
        entry->target = relocated->target;
    }
    struct elf elf;
    if (entry->type != TREE_FILE || !elf_open(entry->contents, &elf) ||
        elf.header.e_machine != EM_X86_64)
        return true;
    if (!relocate_elf(relocation, entry->name, &elf, &relocated->contents, error))
        return error_context(error, "cannot relocate '%s'", file);
    if (relocated->contents.length > 0)
        entry->contents = relocated->contents;
    return true;
}

void relocated_free(struct relocated *relocated)
{
    free(relocated->target);
    mapping_close(&relocated->contents);
}

/* Of a linked ELF file only what is loaded counts, and not its debug information. */
const struct component *relocation_leftover(const struct export_job *job, struct slice contents)
{
    struct elf elf;
    Elf64_Phdr segment;
    if (!elf_open(contents, &elf) || !elf_find_segment(&elf, PT_LOAD, &segment))
        return inventory_next_mention(&job->inventory, &contents);
    const struct component *found = NULL;
    for (size_t i = 0; !found && elf_segment(&elf, i, &segment); i++) {
        struct slice loaded = elf_at_address(&elf, segment.p_vaddr);
        if (segment.p_type == PT_LOAD)
            found = inventory_next_mention(&job->inventory, &loaded);
    }
    return found;
}

static const char *name_within_output(const char *file)
{
    const char *name = strchrnul(store_path_name(file), '/');
    return name + (*name == '/');
}

bool relocation_is_permitted(const struct export_job *job, const char *file)
{
    JSON_EACH (pattern, json_object_get(job->settings, "allowStorePathsIn"))
        if (fnmatch(json_string_value(pattern), name_within_output(file), 0) == 0)
            return true;
    return false;
}

bool relocation_permit(const struct export_job *job, const char *file,
                       const struct component *leftover, struct error *error)
{
    if (relocation_is_permitted(job, file))
        return true;
    error_set(error, "'%s' has the path '%s' built in, which will not exist where it is unpacked",
              file, leftover->info->path);
    return error_hint(error,
                      "find files relative to the program; or, if that path is not needed, set "
                      "passthru.export.allowStorePathsIn = [ \"%s\" ]",
                      name_within_output(file));
}
