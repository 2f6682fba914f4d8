#include "store/view/traced_view.h"

#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "store/format/store_path.h"
#include "store/trace/path_calls.h"
#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"
#include "store/view/accounts.h"

#define OWN_FOLDER "/nix/var/kiln"
#define TRACED_MARKER OWN_FOLDER "/traced"

/* The tracer's word on whether it has attached: two empty texts if it has. */
struct attachment {
    char message[512];
    char hint[512];
};

static bool make_link(const char *folder, const char *path, const char *target, struct error *error)
{
    AUTO_FREE char *link = text_format("%s%s", folder, path);
    return symlink(target, link) == 0 || error_system(error, "cannot create '%s'", link);
}

static bool fill_folder(const char *folder, const struct driver *driver, struct error *error)
{
    AUTO_FREE char *libraries = text_format("%s" DRIVER_FOLDER, folder);
    AUTO_FREE char *store = text_format("%s" STORE_DIRECTORY, folder);
    if (!directory_create(AT_FDCWD, libraries, 0755, error) ||
        !directory_create(AT_FDCWD, store, 0755, error))
        return false;
    for (size_t i = 0; driver && i < driver->libraries.count; i++) {
        const char *library = driver->libraries.items[i];
        AUTO_FREE char *path = path_join(DRIVER_FOLDER, path_base_name(library));
        if (!make_link(folder, path, library, error))
            return false;
    }
    return true;
}

bool traced_view_plan(struct tracer *tracer, const char *store_directory,
                      const struct driver *driver, const char *folder, bool writable,
                      struct error *error)
{
    AUTO_FREE char *source = realpath(store_directory, NULL);
    if (!source)
        return error_system(error, "cannot find '%s'", store_directory);
    if (!fill_folder(folder, driver, error) || !make_link(folder, TRACED_MARKER, "view", error) ||
        (!writable && !make_link(folder, VIEW_MARKER, source, error)))
        return false;

    /* In another view, /nix is not the host's, and this tracer's programs will not have it. */
    AUTO_FREE char *outer = realpath(VIEW_MARKER, NULL);
    const char *own = outer || !file_exists(AT_FDCWD, "/nix") ? "/nix"
                      : !file_exists(AT_FDCWD, "/nix/var")    ? "/nix/var"
                                                              : OWN_FOLDER;
    AUTO_FREE char *own_source = text_format("%s%s", folder, own);
    mounts_add(&tracer->mounts, "/", "/", S_IFDIR);
    mounts_add(&tracer->mounts, own, own_source, S_IFDIR)->read_only = true;
    struct mount *store = mounts_add(&tracer->mounts, STORE_DIRECTORY, source, S_IFDIR);
    store->read_only = !writable;
    store->change = writable ? MOUNT_CHANGES : MOUNT_GROWS;

    /* The host's own programs may live in a /nix/store: Nix's, or that of an outer view. */
    if (outer)
        strings_add(&store->others, outer);
    if (file_exists(AT_FDCWD, STORE_DIRECTORY))
        strings_add(&store->others, STORE_DIRECTORY);
    path_calls_add(tracer);
    tracer_allow_leaving(tracer);
    return true;
}

static bool make_folder(char **folder, struct error *error)
{
    const char *const places[] = {getenv("TMPDIR"), "/tmp", "/dev/shm"};
    for (size_t i = 0; i < ARRAY_LENGTH(places); i++) {
        AUTO_FREE char *place = places[i] ? realpath(places[i], NULL) : NULL;
        AUTO_FREE char *name = place ? path_join(place, "kiln-view-XXXXXX") : NULL;
        if (name && mkdtemp(name) && chmod(name, 0755) == 0) {
            *folder = TAKE(name);
            return true;
        }
    }
    return error_system(error, "cannot create a temporary folder");
}

/* It holds none of the program's descriptors, or the other ends of its pipes would wait for it. A
 * scheduler's or a terminal's signals are meant for the program, which needs it to the last. */
static _Noreturn void serve(struct tracer *tracer, pid_t program, int line, const char *folder)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    signal(SIGCHLD, SIG_DFL);
    setsid();
    prctl(PR_SET_NAME, "kiln-tracer");
    line = dup2(line, STDIN_FILENO);
    file_close_from(line + 1);

    struct attachment attachment = {0};
    struct error error = {0};
    pid_t self = getpid();
    char byte;
    bool invited =
        chdir("/") == 0 && write(line, &self, sizeof self) > 0 && read(line, &byte, 1) > 0;
    if (invited && !tracer_attach(tracer, program, &error)) {
        snprintf(attachment.message, sizeof attachment.message, "%s", error.message);
        snprintf(attachment.hint, sizeof attachment.hint, "%s", error.hint ?: "");
    }
    if (invited && write(line, &attachment, sizeof attachment) > 0 && close(line) == 0)
        tracer_serve(tracer, 0);
    tree_remove(AT_FDCWD, folder, &error);
    _exit(EXIT_SUCCESS);
}

static bool start_tracer(struct tracer *tracer, const char *folder, struct error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return error_system(error, "cannot create a socket");
    AUTO_CLOSE int line = ends[0];
    pid_t program = getpid(), child = fork();
    if (child == 0) {
        if (fork() == 0)
            serve(tracer, program, ends[1], folder);
        _exit(EXIT_SUCCESS);
    }
    close(ends[1]);
    if (child > 0)
        waitpid(child, NULL, 0);

    struct attachment attachment;
    pid_t process;
    if (read(line, &process, sizeof process) != sizeof process)
        return error_set(error, "cannot start the tracer");
    tracer_invite(process);
    if (write(line, "", 1) != 1 || read(line, &attachment, sizeof attachment) != sizeof attachment)
        return error_set(error, "the tracer was killed");
    if (!attachment.message[0])
        return true;
    error_set(error, "%s", attachment.message);
    return attachment.hint[0] && error_hint(error, "%s", attachment.hint);
}

bool traced_view_enter(const char *store_directory, const struct driver *driver,
                       struct error *error)
{
    CLEANUP(tracer_free) struct tracer tracer = {0};
    AUTO_FREE char *folder = NULL;
    AUTO_ERROR ignored = {0};
    if (!make_folder(&folder, error))
        return false;
    if (traced_view_plan(&tracer, store_directory, driver, folder, false, error) &&
        accounts_mount(&tracer.mounts, folder, error) && start_tracer(&tracer, folder, error))
        return tracer_submit(&tracer, error);
    tree_remove(AT_FDCWD, folder, &ignored);
    return false;
}

bool traced_view_is_entered(void)
{
    return file_exists(AT_FDCWD, TRACED_MARKER);
}
