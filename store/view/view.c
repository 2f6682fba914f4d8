/* An ordinary user cannot create /nix, so the view is a new root: a tmpfs that holds /nix and a
 * mount of each entry of the host's root. It is the working directory while it is filled. */
#include "store/view/view.h"

#include <errno.h>
#include <sched.h>
#include <sys/mount.h>
#include <unistd.h>

#include "store/format/store_path.h"
#include "store/namespace/namespace_errors.h"
#include "store/namespace/support.h"
#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"
#include "store/view/accounts.h"
#include "store/view/shared_namespace.h"
#include "store/view/traced_view.h"

#define INNER_STORE "nix/store"

enum { UNSHARE_ATTEMPTS = 200 };

static bool is_same_file(const char *first, const char *second)
{
    struct stat a;
    struct stat b;
    return stat(first, &a) == 0 && stat(second, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

/* Shows each entry of a host directory but those that the view makes itself. */
static bool mirror(struct setup *setup, const char *directory, const char *own,
                   const char *also_own, struct error *error)
{
    AUTO_STRINGS names = {0};
    if (!directory_list(AT_FDCWD, directory, &names, error))
        return false;
    VECTOR_EACH (name, &names) {
        AUTO_FREE char *path = path_join(directory, *name);
        struct stat status;
        /* What cannot be examined, such as a stale network mount, is of no use on the host either.
         */
        if (text_equal(*name, own) || text_equal(*name, also_own) || lstat(path, &status) != 0)
            continue;
        if (!S_ISLNK(status.st_mode))
            setup_show(setup, path, status.st_mode, path + 1, false);
        else if (!file_read_link(AT_FDCWD, path, &setup_add(setup, SETUP_LINK, path + 1)->source,
                                 error))
            return false;
    }
    return true;
}

/* Returns the CLONE_* flags that the steps need. */
static int plan_scaffold(const char *scaffold, struct setup *setup)
{
    int namespaces = CLONE_NEWNS;
    /* Root does better without a user namespace, in which other users' files are out of reach. */
    if (!namespace_may_mount()) {
        namespaces |= CLONE_NEWUSER;
        setup_identity(setup, geteuid(), getegid());
    }
    /* As a slave, the view still receives what the host mounts later, automounts among them. */
    setup_mount(setup, NULL, "/", MS_REC | MS_SLAVE, NULL);

    /* Any directory would do to build the root on. While it is unbindable, the mounts below copy
     * the host without it, and so show the directory that it covers. */
    setup_add(setup, SETUP_ENTER, scaffold);
    setup_mount(setup, "tmpfs", scaffold, MS_NOSUID | MS_NODEV, "mode=0755");
    setup_mount(setup, NULL, scaffold, MS_UNBINDABLE, NULL);
    return namespaces;
}

/* A process cannot leave a namespace that turns out to be powerless, so a child goes first. */
bool view_can_mount(const char *store_directory)
{
    static bool has_worked; /* a try takes a tenth of the time of `kiln run`, which asks twice */
    AUTO_FREE char *scaffold = path_parent(store_directory);
    AUTO_SETUP setup = {0};
    int namespaces = plan_scaffold(scaffold, &setup);
    has_worked = has_worked || namespace_try(namespaces, &setup);
    return has_worked;
}

static bool plan_root(const char *store_directory, struct setup *setup, int *namespaces,
                      struct error *error)
{
    AUTO_FREE char *scaffold = path_parent(store_directory);
    *namespaces = plan_scaffold(scaffold, setup);
    AUTO_FREE char *nix = path_join(scaffold, "nix");
    AUTO_FREE char *store = path_join(scaffold, INNER_STORE);
    setup_add(setup, SETUP_DIRECTORY, nix);
    setup_show(setup, path_base_name(store_directory), S_IFDIR, store, false);
    setup_add(setup, SETUP_ENTER, scaffold);

    setup_parents(setup, &VIEW_MARKER[1]);
    return mirror(setup, "/", "nix", "", error) &&
           (access("/nix", R_OK) != 0 || mirror(setup, "/nix", "store", "var", error)) &&
           (access("/nix/var", R_OK) != 0 || mirror(setup, "/nix/var", "kiln", "", error));
}

static void plan_driver(const struct driver *driver, struct setup *setup)
{
    setup_parents(setup, &(DRIVER_FOLDER "/")[1]);
    VECTOR_EACH (library, &driver->libraries) {
        AUTO_FREE char *link = path_join(&DRIVER_FOLDER[1], path_base_name(*library));
        setup_link(setup, link, *library);
    }
}

bool view_is_needless(const char *store_directory)
{
    return is_same_file(STORE_DIRECTORY, store_directory) && !file_exists(AT_FDCWD, VIEW_MARKER);
}

static void plan_switch(struct setup *setup)
{
    setup_mount(setup, NULL, ".", MS_PRIVATE, NULL);
    setup_add(setup, SETUP_READ_ONLY, ".");
    setup_add(setup, SETUP_COVER, ".");
}

bool view_plan_writable(const char *store_directory, const struct driver *driver,
                        struct setup *setup, int *namespaces, struct error *error)
{
    *namespaces = 0;
    if (view_is_needless(store_directory))
        return !driver || driver_is_in_place(driver) || driver_put_in_place(driver, error);
    if (!plan_root(store_directory, setup, namespaces, error))
        return false;
    if (driver)
        plan_driver(driver, setup);
    plan_switch(setup);
    return true;
}

/* A thread that was joined a moment ago can still count, which makes the call fail with EINVAL. */
static bool unshare_alone(int namespaces, struct error *error)
{
    for (int attempt = 1; unshare(namespaces) != 0; attempt++) {
        if (errno != EINVAL || attempt == UNSHARE_ATTEMPTS)
            return namespace_error_refused(errno, error);
        usleep(attempt * 10);
    }
    return true;
}

static bool enter(const char *store_directory, const struct driver *driver,
                  struct reporter *reporter, struct error *error)
{
    AUTO_FREE char *working = getcwd(NULL, 0);
    if (!working)
        return error_system(error, "cannot find the working directory");
    /* Having joined, this process may mount, and so makes no user namespace of its own. */
    AUTO_SHARED_NAMESPACE shared = SHARED_NAMESPACE_NONE;
    if (!namespace_may_mount())
        shared_namespace_join(&shared, reporter);
    AUTO_SETUP setup = {0};
    int namespaces;
    if (!plan_root(store_directory, &setup, &namespaces, error))
        return false;
    setup_add(&setup, SETUP_READ_ONLY, INNER_STORE);

    /* The host's own programs may live in a /nix/store: Nix's, or that of an outer view. */
    bool merging =
        file_exists(AT_FDCWD, STORE_DIRECTORY) && !is_same_file(STORE_DIRECTORY, store_directory);
    if (merging)
        setup_mount(&setup, "overlay", INNER_STORE, MS_RDONLY,
                    "lowerdir=" INNER_STORE ":" STORE_DIRECTORY)
            ->optional = true;
    plan_driver(driver, &setup);
    accounts_plan(&setup);
    setup_link(&setup, &VIEW_MARKER[1], store_directory);
    plan_switch(&setup);
    setup_add(&setup, SETUP_ENTER, working);

    if (!unshare_alone(namespaces, error))
        return false;
    size_t done = setup_apply(&setup);
    if (done < setup.count)
        return setup_explain(&setup.items[done], errno, error);
    shared_namespace_offer(&shared);
    if (merging && is_same_file(STORE_DIRECTORY, store_directory))
        report(reporter, REPORT_WARNING,
               "the host's own /nix/store is hidden here: the kernel refuses to overlay the two");
    return true;
}

bool view_enter(const char *store_directory, const struct driver *driver,
                enum sandbox_choice choice, struct reporter *reporter, struct error *error)
{
    if (view_is_needless(store_directory)) {
        AUTO_ERROR refusal = {0};
        if (!driver_is_in_place(driver) && !driver_put_in_place(driver, &refusal))
            report(reporter, REPORT_WARNING, "cannot expose the GPU driver: %s", refusal.message);
        return true;
    }
    /* An overlay of two stores goes on missing a path that it has once missed, so it is made anew.
     */
    if (is_same_file(VIEW_MARKER, store_directory) &&
        is_same_file(STORE_DIRECTORY, store_directory) && driver_is_in_place(driver))
        return true;
    bool traced = choice == SANDBOX_ONLY_TRACED ||
                  (choice == SANDBOX_EITHER && !view_can_mount(store_directory));
    if (traced)
        report(reporter, REPORT_DETAIL, "a tracer puts the store at " STORE_DIRECTORY);
    return (traced ? traced_view_enter(store_directory, driver, error)
                   : enter(store_directory, driver, reporter, error)) ||
           error_context(error, "cannot put the store at " STORE_DIRECTORY "%s",
                         traced && choice == SANDBOX_EITHER ? ", where namespaces are refused"
                                                            : "");
}
