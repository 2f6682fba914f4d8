#include "store/gpu/driver.h"

#include <dirent.h>
#include <fnmatch.h>
#include <unistd.h>

#include "store/elf/loader_cache.h"
#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"

#define MANAGEMENT_LIBRARY "libnvidia-ml.so.1"

/* NixOS and WSL. Their own programs look here first, and a distribution's copy would not work. */
static const char *const preferred_folders[] = {"/run/opengl-driver/lib", "/usr/lib/wsl/lib"};

/* For when the loader's cache is missing or stale, as it can be in a container. */
static const char *const usual_folders[] = {
    "/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu", "/usr/lib64", "/usr/lib",
    "/usr/local/nvidia/lib64",   "/.singularity.d/libs",
};

/* The driver opens siblings by name, and new releases add some, so whole families are exposed. */
static const char *const exposed_patterns[] = {
    "libcuda.so*",    "libcudadebugger.so*", "libnvidia-*.so*",  "libnvcuvid.so*",
    "libnvoptix.so*", "libdxcore.so",        "libnvdxgdmal.so*",
};

/* These only share the prefix, and need more of the host. */
static const char *const foreign_patterns[] = {"libnvidia-container*", "libnvidia-egl-*",
                                               "libnvidia-gtk*", "libnvidia-wayland*"};

static bool matches_any(const char *name, const char *const *patterns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (fnmatch(patterns[i], name, 0) == 0)
            return true;
    return false;
}

bool driver_owns_library(const char *name)
{
    /* The first test spares thousands of names the patterns. */
    return text_starts_with(name, "lib") && name[3] && strchr("cdn", name[3]) &&
           matches_any(name, exposed_patterns, ARRAY_LENGTH(exposed_patterns)) &&
           !matches_any(name, foreign_patterns, ARRAY_LENGTH(foreign_patterns));
}

const char *driver_library(const struct driver *driver, const char *name)
{
    VECTOR_EACH (library, &driver->libraries)
        if (text_equal(path_base_name(*library), name))
            return *library;
    return NULL;
}

/* Whether one of the first `count` libraries is `name` but for what follows ".so". */
static bool has_family(const struct driver *driver, size_t count, const char *name)
{
    size_t length = strstr(name, ".so") + strlen(".so") - name;
    for (size_t i = 0; i < count; i++)
        if (strncmp(path_base_name(driver->libraries.items[i]), name, length) == 0)
            return true;
    return false;
}

/* The first `settled` libraries come from another folder, perhaps of another release. A second name
 * for one of those would load both; a name with the release in it is asked for by no one else. */
static void add_siblings(struct driver *driver, const char *folder, size_t settled)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    for (struct dirent *entry; (entry = readdir(listing));) {
        const char *name = entry->d_name;
        if (driver_owns_library(name) && !driver_library(driver, name) &&
            (fnmatch("*.so.[0-9][0-9][0-9]*", name, 0) == 0 || !has_family(driver, settled, name)))
            strings_add_owned(&driver->libraries, path_join(folder, name));
    }
    closedir(listing);
}

/* Returns `library` if it is real, with its siblings added. The toolkit's stub has the driver's
 * name, and fails every call. */
static char *adopt(struct driver *driver, const char *library)
{
    AUTO_FREE char *real = library && access(library, R_OK) == 0 ? realpath(library, NULL) : NULL;
    if (!real || strstr(real, "/stubs/"))
        return NULL;
    size_t settled = driver->libraries.count;
    AUTO_FREE char *folder = path_parent(library);
    add_siblings(driver, folder, settled);

    /* Debian keeps the files in a folder of their own, and links only some to the usual one. */
    AUTO_FREE char *real_folder = realpath(folder, NULL);
    AUTO_FREE char *home = path_parent(real);
    if (real_folder && !text_equal(real_folder, home))
        add_siblings(driver, home, settled);
    return text_copy(library);
}

static char *adopt_first(struct driver *driver, const char *name, const char *const *folders,
                         size_t count)
{
    char *adopted = NULL;
    for (size_t i = 0; i < count && !adopted; i++) {
        AUTO_FREE char *folder = NULL;
        AUTO_ERROR ignored = {0};
        AUTO_FREE char *library =
            path_absolute(folders[i], &folder, &ignored) ? path_join(folder, name) : NULL;
        adopted = adopt(driver, library);
    }
    return adopted;
}

static char *adopt_from_system(struct driver *driver, const char *name)
{
    char *adopted = adopt_first(driver, name, preferred_folders, ARRAY_LENGTH(preferred_folders));
    if (adopted)
        return adopted;
    AUTO_FREE char *cached = loader_cache_find(name);
    return adopt(driver, cached)
               ?: adopt_first(driver, name, usual_folders, ARRAY_LENGTH(usual_folders));
}

struct driver driver_find(const struct strings *folders)
{
    struct driver driver = {0};
    const char *const *named = (const char *const *)folders->items;
    driver.cuda = folders->count ? adopt_first(&driver, DRIVER_CUDA_LIBRARY, named, folders->count)
                                 : adopt_from_system(&driver, DRIVER_CUDA_LIBRARY);
    /* cuda-compat has a newer libcuda only, and leaves the rest to the installed driver. */
    if (driver.cuda)
        driver.management =
            text_copy(driver_library(&driver, MANAGEMENT_LIBRARY))
                ?: adopt_first(&driver, MANAGEMENT_LIBRARY, named, folders->count)
                       ?: adopt_from_system(&driver, MANAGEMENT_LIBRARY);
    return driver;
}

bool driver_has_amd(void)
{
    return file_exists(AT_FDCWD, DRIVER_AMD_DEVICE);
}

static bool links_to(const char *name, const char *library)
{
    AUTO_FREE char *link = path_join(DRIVER_FOLDER, name);
    AUTO_FREE char *target = NULL;
    AUTO_ERROR ignored = {0};
    return library && file_read_link(AT_FDCWD, link, &target, &ignored) &&
           text_equal(target, library);
}

bool driver_is_in_place(const struct driver *driver)
{
    AUTO_STRINGS names = {0};
    AUTO_ERROR absent = {0};
    directory_list(AT_FDCWD, DRIVER_FOLDER, &names, &absent);
    VECTOR_EACH (name, &names)
        if (!links_to(*name, driver_library(driver, *name)))
            return false;
    return names.count == driver->libraries.count;
}

/* Each link changes atomically, since other programs may be starting. */
bool driver_put_in_place(const struct driver *driver, struct error *error)
{
    AUTO_STRINGS names = {0};
    if (!directory_create(AT_FDCWD, DRIVER_FOLDER, 0777, error) ||
        !directory_list(AT_FDCWD, DRIVER_FOLDER, &names, error))
        return false;
    VECTOR_EACH (name, &names) {
        AUTO_FREE char *link = path_join(DRIVER_FOLDER, *name);
        if (!driver_library(driver, *name) && !tree_remove(AT_FDCWD, link, error))
            return false;
    }
    VECTOR_EACH (library, &driver->libraries) {
        AUTO_FREE char *link = path_join(DRIVER_FOLDER, path_base_name(*library));
        if (!file_replace_link(AT_FDCWD, link, *library, error))
            return false;
    }
    return true;
}

void driver_free(struct driver *driver)
{
    free(TAKE(driver->cuda));
    free(TAKE(driver->management));
    strings_free(&driver->libraries);
}

char *driver_usual_folders(void)
{
    AUTO_STRINGS folders = {0};
    for (size_t i = 0; i < ARRAY_LENGTH(preferred_folders); i++)
        strings_add(&folders, preferred_folders[i]);
    for (size_t i = 0; i < ARRAY_LENGTH(usual_folders); i++)
        strings_add(&folders, usual_folders[i]);
    return strings_join(&folders, ":");
}
