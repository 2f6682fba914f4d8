#include "src/shell/driver_folder.h"

#include <unistd.h>

#include "store/elf/search_stub.h"
#include "store/gpu/driver.h"
#include "store/link/environment.h"
#include "store/util/file.h"
#include "store/util/hash.h"
#include "store/util/path.h"
#include "store/util/text.h"

/* pkgs/binaries/kiln_activation.py knows these three. */
#define FOLDERS "driver-links"
#define LATEST "driver-1"
#define STUB "libkiln-driver.so"

/* A folder is named for its contents and never changes, since jobs on nodes with other drivers may
 * be using the same environment. The stub is written last, and so says that it is whole. */
static bool make_folder(struct driver *driver, const char *parent, char **name, struct error *error)
{
    strings_make_set(&driver->libraries);
    AUTO_FREE char *listed = strings_join(&driver->libraries, "\n");
    struct hash hash = hash_of(HASH_SHA256, slice_of(listed));
    *name = text_format(FOLDERS "/%.16s", hash_text(&hash, HASH_BASE32).text);
    AUTO_FREE char *folder = path_join(parent, *name);
    AUTO_FREE char *stub = path_join(folder, STUB);
    if (file_exists(AT_FDCWD, stub))
        return true;
    if (!directory_create(AT_FDCWD, folder, 0777, error))
        return false;
    VECTOR_EACH (library, &driver->libraries) {
        AUTO_FREE char *link = path_join(folder, path_base_name(*library));
        if (!file_replace_link(AT_FDCWD, link, *library, error))
            return false;
    }
    AUTO_BUFFER contents = {0};
    search_stub_write(DRIVER_CUDA_LIBRARY, &contents);
    return file_replace(AT_FDCWD, stub, buffer_slice(&contents), 0666, true, error);
}

/* An environment that is up to date may be read-only. */
static bool record_choice(const char *records, const char *name, struct error *error)
{
    AUTO_FREE char *link = path_join(records, LATEST);
    AUTO_FREE char *present = NULL;
    AUTO_ERROR absent = {0};
    if (!file_read_link(AT_FDCWD, link, &present, &absent))
        return !name || file_replace_link(AT_FDCWD, link, name, error);
    if (!name)
        return unlink(link) == 0 || error_system(error, "cannot remove '%s'", link);
    return text_equal(present, name) || file_replace_link(AT_FDCWD, link, name, error);
}

static bool offer(struct invocation *invocation, const char *prefix,
                  struct shell_environment *environment, struct error *error)
{
    const struct strings *wanted = &invocation->settings.build.driver_path;
    /* A job that can read its environment may not reach the store. */
    AUTO_FREE char *parent = prefix ? path_join(prefix, ENVIRONMENT_RECORDS)
                                    : text_copy(store_state_directory(invocation->store));
    AUTO_DRIVER driver = wanted->count ? driver_find(wanted) : (struct driver){0};
    AUTO_FREE char *name = NULL;
    if (driver.cuda) {
        if (!make_folder(&driver, parent, &name, error))
            return false;
        AUTO_FREE char *folder = path_join(parent, name);
        shell_environment_extend(environment, "LD_LIBRARY_PATH", folder);
    } else if (wanted->count) {
        report(invocation->reporter, REPORT_WARNING,
               "driver-path has no " DRIVER_CUDA_LIBRARY
               ", so programs get the host's driver, if there is one");
    }
    return !prefix || record_choice(parent, name, error);
}

void driver_folder_offer(struct invocation *invocation, const char *prefix,
                         struct shell_environment *environment)
{
    AUTO_ERROR error = {0};
    if (!environment->on_host || offer(invocation, prefix, environment, &error))
        return;
    error_context(&error, "the environment may not follow driver-path");
    report_error(invocation->reporter, REPORT_WARNING, &error);
}
