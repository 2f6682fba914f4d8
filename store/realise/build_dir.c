/* A builder's directory is BUILD-DIR/kiln-build-UID/HOST.tmp-RANDOM, and is locked while in use. */
#include "store/realise/build_dir.h"

#include <stdio.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "store/util/file.h"
#include "store/util/file_system.h"
#include "store/util/path.h"
#include "store/util/text.h"

#define ROOM_WANTED (UINT64_C(8) << 30)

enum { UNLOCKED_SECONDS = 60 }; /* far more than passes between making a directory and locking it */

static bool claim(const char *place, char **folder, struct error *error)
{
    AUTO_FREE char *real = NULL;
    struct statvfs status;
    if (!directory_create(AT_FDCWD, place, 0777, error))
        return false;
    if (!(real = realpath(place, NULL)) || statvfs(real, &status) != 0)
        return error_system(error, "cannot examine '%s'", place);
    if (status.f_flag & ST_NOEXEC)
        return error_set(error, "'%s' is mounted noexec, so a build could not run what it makes",
                         place);
    AUTO_FREE char *own = text_format("%s/kiln-build-%u", real, geteuid());
    if (!directory_claim(own, error))
        return false;
    *folder = TAKE(own);
    return true;
}

static bool claim_named(const char *setting, char **folder, struct error *error)
{
    AUTO_FREE char *home = NULL;
    if (text_starts_with(setting, "~/") && !path_home(&home, error))
        return false;
    AUTO_FREE char *place = home ? path_join(home, setting + 2) : text_copy(setting);
    return claim(place, folder, error) || error_context(error, "in the setting build-dir");
}

static bool is_local(const char *folder, uint64_t room)
{
    AUTO_CLOSE int directory = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct statvfs status;
    return file_system_is_local(directory) && fstatvfs(directory, &status) == 0 &&
           (uint64_t)status.f_bavail * status.f_frsize >= room;
}

static char *claim_local(void)
{
    const char *const places[] = {getenv("TMPDIR") ?: "", "/tmp", "/var/tmp"};
    char *folder = NULL;
    AUTO_ERROR unfit = {0};
    for (size_t i = 0; i < ARRAY_LENGTH(places) && !folder; i++)
        if (is_local(places[i], ROOM_WANTED))
            claim(places[i], &folder, &unfit);
    return folder;
}

/* Only this machine's: if others share the folder, their locks may not show here. */
static void sweep(const char *folder, const char *host)
{
    AUTO_FREE char *prefix = text_format("%s.tmp-", host);
    AUTO_STRINGS names = {0};
    AUTO_ERROR ignored = {0};
    directory_list(AT_FDCWD, folder, &names, &ignored);
    VECTOR_EACH (name, &names) {
        if (!text_starts_with(*name, prefix))
            continue;
        AUTO_FREE char *path = path_join(folder, *name);
        AUTO_CLOSE int directory = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        struct stat status;
        if (fstat(directory, &status) == 0 && time(NULL) - status.st_mtime > UNLOCKED_SECONDS &&
            flock(directory, LOCK_EX | LOCK_NB) == 0)
            tree_remove(AT_FDCWD, path, &ignored);
    }
}

bool build_dir_create(struct store *store, const char *setting, struct staging *work,
                      struct error *error)
{
    AUTO_FREE char *folder = NULL;
    if (setting && *setting) {
        if (!claim_named(setting, &folder, error))
            return false;
    } else if (is_local(store_state_directory(store), 0) || !(folder = claim_local()))
        return true;

    struct utsname system;
    uname(&system);
    sweep(folder, system.nodename);
    AUTO_FREE char *stem = text_format("%s/%s", folder, system.nodename);
    AUTO_FREE char *path = file_temporary_name(stem);
    int directory = -1;
    if (!directory_create(AT_FDCWD, path, S_IRWXU, error) ||
        !file_open(AT_FDCWD, path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW, &directory, error))
        return false;
    /* Where this fails, so does a sweeper's. */
    flock(directory, LOCK_SH);
    *work = (struct staging){TAKE(path), directory};
    return true;
}

bool build_dir_keep(const struct staging *work, const char *name, char **kept, struct error *error)
{
    AUTO_FREE char *folder = path_parent(work->path);
    AUTO_FREE char *place = text_format("%s/kept-%s-XXXXXX", folder, name);
    if (!mkdtemp(place) || rename(work->path, place) != 0)
        return error_system(error, "cannot move '%s' to '%s'", work->path, place);
    *kept = TAKE(place);
    return true;
}
