#include "store/gpu/driver_fit.h"

#include <ctype.h>

#include "store/elf/elf.h"
#include "store/format/store_path.h"
#include "store/util/file.h"
#include "store/util/mapping.h"
#include "store/util/path.h"
#include "store/util/text.h"

static bool open_elf(const char *path, struct slice *contents, struct elf *elf)
{
    AUTO_ERROR ignored = {0};
    return path && mapping_open(AT_FDCWD, path, contents, &ignored) && elf_open(*contents, elf);
}

static void list_needed(const struct elf *elf, struct strings *names)
{
    Elf64_Dyn entry;
    for (size_t i = 0; elf_dynamic_entry(elf, i, &entry); i++)
        if (entry.d_tag == DT_NEEDED)
            strings_add_slice(names, elf_dynamic_string(elf, entry.d_un.d_val));
}

/* The newest GLIBC_x.y among a file's dynamic strings, which is what a library needs, and what libc
 * itself provides. NULL if there is none. */
static char *newest_glibc(const struct elf *elf)
{
    Elf64_Dyn table;
    Elf64_Dyn size;
    if (!elf_find_dynamic_entry(elf, DT_STRTAB, &table) ||
        !elf_find_dynamic_entry(elf, DT_STRSZ, &size))
        return NULL;
    struct slice rest = elf_at_address(elf, table.d_un.d_ptr);
    if (rest.length > size.d_un.d_val)
        rest.length = size.d_un.d_val;
    char *newest = NULL;
    for (struct slice name; slice_next_field(&rest, '\0', &name);) {
        if (!slice_skip_prefix(&name, "GLIBC_"))
            continue;
        AUTO_FREE char *version =
            slice_is(name, "ABI_DT_RELR") ? text_copy("2.36") : slice_copy(name);
        if (isdigit((unsigned char)version[0]) && (!newest || strverscmp(version, newest) > 0)) {
            free(newest);
            newest = TAKE(version);
        }
    }
    return newest;
}

static char *glibc_of(const char *program)
{
    AUTO_MAPPING program_file = {0};
    AUTO_MAPPING libc_file = {0};
    struct elf elf;
    AUTO_FREE char *loader =
        open_elf(program, &program_file, &elf) ? slice_copy(elf_interpreter(&elf)) : NULL;
    char *version = NULL;
    if (loader && path_is_within(loader, STORE_DIRECTORY)) {
        AUTO_FREE char *folder = path_parent(loader);
        AUTO_FREE char *libc = path_join(folder, "libc.so.6");
        if (open_elf(libc, &libc_file, &elf))
            version = newest_glibc(&elf);
    }
    return version ? version : text_copy(DRIVER_PINNED_GLIBC);
}

/* Only what loads with libcuda counts: some siblings are alternatives for newer systems. */
bool driver_check_glibc(const struct driver *driver, const char *program, struct error *error)
{
    AUTO_STRINGS names = {0};
    strings_add(&names, DRIVER_CUDA_LIBRARY);
    for (size_t i = 0; i < names.count; i++) {
        const char *library = driver_library(driver, names.items[i]);
        AUTO_MAPPING file = {0};
        struct elf elf;
        if (!open_elf(library, &file, &elf))
            continue;
        AUTO_FREE char *needed = newest_glibc(&elf);
        AUTO_FREE char *given =
            needed && strverscmp(needed, DRIVER_PINNED_GLIBC) > 0 ? glibc_of(program) : NULL;
        if (given && strverscmp(needed, given) > 0) {
            error_set(error,
                      "the driver's '%s' needs glibc %s, but the pinned glibc is %s, so it "
                      "will not load",
                      library, needed, given);
            return error_hint(error,
                              "install the driver as NVIDIA builds it, or name a folder with "
                              "such a copy in the setting driver-path");
        }
        AUTO_STRINGS others = {0};
        list_needed(&elf, &others);
        VECTOR_EACH (other, &others)
            if (!strings_contain(&names, *other))
                strings_add(&names, *other);
    }
    return true;
}

static bool shows(const struct elf *elf, const char *section_name, const char *library_prefix)
{
    Elf64_Shdr section;
    for (size_t i = 0; elf_section(elf, i, &section); i++)
        if (slice_is(elf_section_name(elf, &section), section_name))
            return true;
    AUTO_STRINGS names = {0};
    list_needed(elf, &names);
    VECTOR_EACH (name, &names)
        if (text_starts_with(*name, library_prefix))
            return true;
    return false;
}

bool driver_check_presence(const struct driver *driver, const char *program, struct error *error)
{
    AUTO_MAPPING file = {0};
    struct elf elf;
    if (!open_elf(program, &file, &elf))
        return true;
    const char *name = path_base_name(program);
    if (!driver->cuda && shows(&elf, ".nv_fatbin", "libcuda"))
        error_set(error, "'%s' uses CUDA, but this machine has no NVIDIA driver", name);
    else if (shows(&elf, ".hip_fatbin", "libamdhip64") && !driver_has_amd())
        error_set(error, "'%s' uses HIP, but this machine has no AMD driver", name);
    else
        return true;
    return error_hint(error, "'kiln doctor' says more");
}
