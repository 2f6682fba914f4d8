/* The root is a tmpfs mounted over the sandbox's own directory, and is the working directory while
 * it is filled: paths inside the sandbox are relative here. */
#include "store/sandbox/layout.h"

#include <sys/mount.h>

#include "store/format/store_path.h"
#include "store/gpu/exposure.h"
#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/text.h"

enum { BUILD_USER = 1000, BUILD_GROUP = 100 };

/* Shows a file of the host read-only, following links, if the host has it. Read-only matters even
 * for devices: when root runs kiln, the builder owns them and could change their modes. */
static bool show(struct setup *setup, const char *source, const char *path, struct error *error)
{
    struct stat status;
    return stat(source, &status) != 0 ||
           setup_graft(setup, source, status.st_mode, path, true, error);
}

static void add_root(const struct sandbox *sandbox, struct setup *setup)
{
    static const char *const writable[][2] = {
        {SANDBOX_WORK, SANDBOX_BUILD_DIRECTORY},
        {SANDBOX_TEMPORARY, "/tmp"},
        {SANDBOX_OUTPUTS, STORE_DIRECTORY},
    };
    setup_mount(setup, NULL, "/", MS_REC | MS_PRIVATE, NULL);

    /* Entered first, the directory stays in reach by relative paths once the tmpfs covers it. */
    setup_add(setup, SETUP_ENTER, sandbox->directory);
    setup_mount(setup, "tmpfs", sandbox->directory, MS_NOSUID | MS_NODEV, "mode=0755");
    AUTO_FREE char *nix = path_join(sandbox->directory, "nix");
    setup_add(setup, SETUP_DIRECTORY, nix);
    for (size_t i = 0; i < ARRAY_LENGTH(writable); i++) {
        AUTO_FREE char *path = text_format("%s%s", sandbox->directory, writable[i][1]);
        setup_add(setup, SETUP_DIRECTORY, path);
        setup_bind(setup, writable[i][0], path);
    }
    setup_add(setup, SETUP_ENTER, sandbox->directory);
}

static bool add_inputs(const struct sandbox *sandbox, struct setup *setup, struct error *error)
{
    VECTOR_EACH (input, sandbox->inputs) {
        AUTO_FREE char *source = path_join(sandbox->store_directory, store_path_base_name(*input));
        struct stat status;
        if (lstat(source, &status) != 0) {
            error_system(error, "cannot find the input '%s'", source);
            return error_hint(error, "'kiln store repair %s' restores it", *input);
        }
        if (!setup_graft(setup, source, status.st_mode, *input + 1, true, error))
            return false;
    }
    return true;
}

static bool add_devices(const struct sandbox *sandbox, struct setup *setup, struct error *error)
{
    static const char *const devices[] = {"/dev/full",    "/dev/null", "/dev/random",
                                          "/dev/urandom", "/dev/tty",  "/dev/zero"};
    setup_add(setup, SETUP_DIRECTORY, "dev");
    for (size_t i = 0; i < ARRAY_LENGTH(devices); i++)
        if (!show(setup, devices[i], devices[i] + 1, error))
            return false;
    if (sandbox->virtual_machines && !show(setup, "/dev/kvm", "dev/kvm", error))
        return false;
    setup_link(setup, "dev/fd", "/proc/self/fd");
    setup_link(setup, "dev/stdin", "/proc/self/fd/0");
    setup_link(setup, "dev/stdout", "/proc/self/fd/1");
    setup_link(setup, "dev/stderr", "/proc/self/fd/2");
    setup_link(setup, "dev/ptmx", "pts/ptmx");
    setup_add(setup, SETUP_DIRECTORY, "dev/pts");
    setup_mount(setup, "devpts", "dev/pts", MS_NOSUID | MS_NOEXEC,
                "newinstance,mode=0620,ptmxmode=0666");
    /* As a mount of its own, it stays writable when the root becomes read-only. */
    return setup_graft(setup, "dev/shm", S_IFDIR, "dev/shm", false, error);
}

static bool add_gpu(const struct sandbox *sandbox, struct setup *setup, struct error *error)
{
    if (!sandbox->gpu) {
        if (file_exists(AT_FDCWD, "/proc/driver/nvidia"))
            setup_mount(setup, "tmpfs", "proc/driver", MS_RDONLY, NULL);
        return true;
    }
    VECTOR_EACH (file, &sandbox->gpu->files) {
        struct stat status;
        setup_parents(setup, file->path + 1);
        if (stat(file->source, &status) == 0 &&
            !setup_graft(setup, file->source, status.st_mode, file->path + 1, !file->writable,
                         error))
            return false;
    }
    return true;
}

static void add_proc(struct setup *setup)
{
    /* These control the whole machine, and ask only that the writer be root on the host. */
    static const char *const controls[] = {
        "proc/sys", "proc/sysrq-trigger", "proc/irq",  "proc/bus",
        "proc/fs",  "proc/acpi",          "proc/scsi", "proc/driver"};
    setup_add(setup, SETUP_DIRECTORY, "proc");
    setup_mount(setup, "proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL);
    for (size_t i = 0; i < ARRAY_LENGTH(controls); i++) {
        AUTO_FREE char *on_host = path_join("/", controls[i]);
        if (file_exists(AT_FDCWD, on_host)) {
            setup_bind(setup, controls[i], controls[i]);
            setup_add(setup, SETUP_READ_ONLY, controls[i]);
        }
    }
}

static bool add_name_service(const struct sandbox *sandbox, struct setup *setup,
                             struct error *error)
{
    const char *certificates = "etc/ssl/certs/ca-certificates.crt";
    setup_file(setup, "etc/nsswitch.conf", "hosts: files dns\nservices: files\n");
    if (!show(setup, "/etc/resolv.conf", "etc/resolv.conf", error) ||
        !show(setup, "/etc/services", "etc/services", error) ||
        !show(setup, "/etc/hosts", "etc/hosts", error))
        return false;
    setup_parents(setup, certificates);
    return !sandbox->certificates || show(setup, sandbox->certificates, certificates, error);
}

static bool add_etc(const struct sandbox *sandbox, struct setup *setup, struct error *error)
{
    setup_add(setup, SETUP_DIRECTORY, "etc");
    setup_file(setup, "etc/passwd",
               "root:x:0:0:root:/build:/noshell\n"
               "nixbld:x:1000:100:builder:/build:/noshell\n"
               "nobody:x:65534:65534:nobody:/:/noshell\n");
    setup_file(setup, "etc/group", "root:x:0:\nnixbld:!:100:\nnogroup:x:65534:\n");
    if (sandbox->network)
        return add_name_service(sandbox, setup, error);
    setup_file(setup, "etc/hosts", "127.0.0.1 localhost\n::1 localhost\n");
    return true;
}

bool layout_plan(const struct sandbox *sandbox, struct setup *setup, struct error *error)
{
    setup_identity(setup, BUILD_USER, BUILD_GROUP);
    add_root(sandbox, setup);
    /* The kernel allows a new /proc only while the host's is still in sight. */
    add_proc(setup);
    if (!add_inputs(sandbox, setup, error) || !add_devices(sandbox, setup, error) ||
        !add_gpu(sandbox, setup, error) || !add_etc(sandbox, setup, error))
        return false;
    setup_add(setup, SETUP_PIVOT, ".");

    /* The derivation chooses these paths, so they wait until the host is out of reach. */
    VECTOR_EACH (link, &sandbox->links) {
        setup_parents(setup, link->path + 1);
        setup_link(setup, link->path, link->target);
    }
    setup_add(setup, SETUP_READ_ONLY, "/");
    setup_add(setup, SETUP_ENTER, SANDBOX_BUILD_DIRECTORY);
    return true;
}
