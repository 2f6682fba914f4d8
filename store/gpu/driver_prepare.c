#include "store/gpu/driver_prepare.h"

#include <errno.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "store/elf/elf_edit.h"
#include "store/gpu/devices.h"
#include "store/util/file.h"
#include "store/util/hash.h"
#include "store/util/mapping.h"
#include "store/util/path.h"
#include "store/util/text.h"

#define COPIES "driver-copies"

enum { UNUSED_SECONDS = 30 * 24 * 60 * 60 };

/* Age is the only sign: machines that share the store may have other drivers. */
static void remove_unused(const char *copies)
{
    AUTO_STRINGS names = {0};
    AUTO_ERROR ignored = {0};
    directory_list(AT_FDCWD, copies, &names, &ignored);
    VECTOR_EACH (name, &names) {
        AUTO_FREE char *folder = path_join(copies, *name);
        struct stat status;
        if (lstat(folder, &status) == 0 && time(NULL) - status.st_mtime > UNUSED_SECONDS)
            tree_remove(AT_FDCWD, folder, &ignored);
    }
}

/* The file is linked into place: of those who race to make it, all must load the same one. */
static bool write_patched(const char *source, const char *interpreter, const char *rpath,
                          const char *copy, struct error *error)
{
    AUTO_FREE char *temporary = file_temporary_name(copy);
    AUTO_MAPPING contents = {0};
    AUTO_CLOSE int file = -1;
    struct elf elf;
    bool made = mapping_open(AT_FDCWD, source, &contents, error) &&
                (elf_open(contents, &elf) || error_set(error, "it is not an ELF file")) &&
                file_write(AT_FDCWD, temporary, contents, 0755, error) &&
                file_open(AT_FDCWD, temporary, O_RDWR, &file, error) &&
                elf_edit_paths(file, &elf, interpreter, rpath, error) &&
                ((fsync(file) == 0 && (link(temporary, copy) == 0 || errno == EEXIST)) ||
                 error_system(error, "cannot create '%s'", copy));
    unlink(temporary);
    return made || error_context(error, "cannot patch a copy of '%s'", source);
}

bool driver_patched_copy(const char *state_directory, const char *source, const char *interpreter,
                         const char *rpath, char **copy, struct error *error)
{
    AUTO_FREE char *real = realpath(source, NULL);
    struct stat status;
    if (!real || stat(real, &status) != 0)
        return error_system(error, "cannot find '%s'", source);
    AUTO_FREE char *identity =
        text_format("%s %jd %jd.%ld %s %s", real, (intmax_t)status.st_size,
                    (intmax_t)status.st_mtime, status.st_mtim.tv_nsec, interpreter ?: "", rpath);
    struct hash hash = hash_of(HASH_SHA256, slice_of(identity));
    AUTO_FREE char *copies = path_join(state_directory, COPIES);
    AUTO_FREE char *folder = text_format("%s/%.32s", copies, hash_text(&hash, HASH_BASE32).text);
    AUTO_FREE char *file = path_join(folder, path_base_name(real));
    utimensat(AT_FDCWD, folder, NULL, 0);
    if (!file_exists(AT_FDCWD, file)) {
        remove_unused(copies);
        if (!directory_create(AT_FDCWD, folder, 0755, error) ||
            !write_patched(real, interpreter, rpath, file, error))
            return false;
    }
    /* All names of a library lead to one file, lest it be loaded twice. */
    *copy = path_join(folder, path_base_name(source));
    return file_exists(AT_FDCWD, *copy) ||
           file_replace_link(AT_FDCWD, *copy, path_base_name(real), error);
}

/* The library's DT_RUNPATH, or NULL. */
static char *runpath_of(const char *library)
{
    AUTO_MAPPING file = {0};
    AUTO_ERROR unreadable = {0};
    struct elf elf;
    Elf64_Dyn entry;
    return library && mapping_open(AT_FDCWD, library, &file, &unreadable) && elf_open(file, &elf) &&
                   elf_find_dynamic_entry(&elf, DT_RUNPATH, &entry)
               ? slice_copy(elf_dynamic_string(&elf, entry.d_un.d_val))
               : NULL;
}

/* Its folders stay, but for any with the host's C library, which must not mix with the pinned one.
 */
static char *rpath_for(const char *library, const char *runpath)
{
    AUTO_FREE char *origin = path_parent(library);
    AUTO_BUFFER rpath = {0};
    buffer_append_text(&rpath, DRIVER_FOLDER);
    for (struct slice rest = slice_of(runpath), entry; slice_next_field(&rest, ':', &entry);) {
        bool relative =
            slice_skip_prefix(&entry, "$ORIGIN") || slice_skip_prefix(&entry, "${ORIGIN}");
        AUTO_FREE char *folder = text_format("%s%.*s", relative ? origin : "", SLICE_PRINT(entry));
        AUTO_FREE char *libc = path_join(folder, "libc.so.6");
        if (folder[0] == '/' && !file_exists(AT_FDCWD, libc))
            buffer_format(&rpath, ":%s", folder);
    }
    return buffer_take(&rpath);
}

/* A DT_RUNPATH, as NixOS gives the driver, hides the program's RPATH from the library's own needs,
 * and the pinned loader has nowhere else to find libm or librt. As a DT_RPATH, it hides nothing. */
static bool replace_runpaths(struct driver *driver, const char *state_directory,
                             struct error *error)
{
    VECTOR_EACH (library, &driver->libraries) {
        AUTO_FREE char *runpath = runpath_of(*library);
        if (!runpath)
            continue;
        AUTO_FREE char *real = realpath(*library, NULL);
        AUTO_FREE char *rpath = rpath_for(real ?: *library, runpath);
        AUTO_FREE char *copy = NULL;
        if (!driver_patched_copy(state_directory, *library, NULL, rpath, &copy, error))
            return false;
        free(*library);
        *library = TAKE(copy);
    }
    return true;
}

void driver_prepare(struct driver *driver, const char *state_directory, struct reporter *reporter)
{
    if (!driver->cuda)
        return;
    gpu_devices_create();
    /* These two speak for their dozens of siblings, which are not worth opening at every start. */
    AUTO_FREE char *runpath = runpath_of(driver->cuda) ?: runpath_of(driver->management);
    AUTO_ERROR error = {0};
    if (runpath && !replace_runpaths(driver, state_directory, &error))
        report(reporter, REPORT_WARNING, "the GPU driver may not load: %s", error.message);
}
