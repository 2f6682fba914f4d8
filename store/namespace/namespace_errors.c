#include "store/namespace/namespace_errors.h"

#include <errno.h>
#include <sys/prctl.h>

#include "store/util/file.h"

#define CONTAINER_CURE                                                            \
    "start the container with '--security-opt seccomp=unconfined --security-opt " \
    "apparmor=unconfined --security-opt systempaths=unconfined'"

static bool kernel_setting_is(const char *path, const char *value)
{
    AUTO_BUFFER text = {0};
    AUTO_ERROR ignored = {0};
    return file_read(AT_FDCWD, path, 64, &text, &ignored) &&
           slice_is(slice_trim(buffer_slice(&text)), value);
}

bool namespace_error_refused(int code, struct error *error)
{
    errno = code;
    error_system(error, "cannot create a user namespace");
    if (code == ENOMEM || code == EAGAIN)
        return false;
    if (kernel_setting_is("/proc/sys/user/max_user_namespaces", "0"))
        return error_hint(error, "user namespaces are turned off; an administrator can run "
                                 "'sysctl user.max_user_namespaces=15000'");
    if (kernel_setting_is("/proc/sys/kernel/unprivileged_userns_clone", "0"))
        return error_hint(error, "only root may create user namespaces here; an administrator can "
                                 "run 'sysctl kernel.unprivileged_userns_clone=1'");
    if (code == ENOSPC && kernel_setting_is("/proc/sys/user/max_net_namespaces", "0"))
        return error_hint(error, "network namespaces are turned off; an administrator can run "
                                 "'sysctl user.max_net_namespaces=15000'");
    if (code == ENOSPC || code == EUSERS)
        return error_hint(error, "a limit on namespaces is reached: they nest at most 32 deep, and "
                                 "'sysctl user' lists how many of each kind may exist");
    if (prctl(PR_GET_SECCOMP) > 0)
        return error_hint(error,
                          "a system-call filter forbids it, as Docker's does by default; "
                          "%s",
                          CONTAINER_CURE);
    if (code == EINVAL)
        return error_hint(error, "this kernel lacks a kind of namespace that kiln needs");
    return error_hint(error, "the kernel refuses them inside a chroot, and a security module can "
                             "forbid them");
}

bool namespace_error_powerless(struct error *error)
{
    AUTO_FREE char *program = realpath("/proc/self/exe", NULL);
    if (!program)
        return error_hint(error, "kiln needs /proc to be mounted");
    bool certain = kernel_setting_is("/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1");
    return error_hint(
        error,
        "%s An administrator can save this as /etc/apparmor.d/kiln:\n"
        "    abi <abi/4.0>,\n"
        "    profile kiln \"%s\" flags=(unconfined) { userns, }\n"
        "and load it with 'apparmor_parser -r /etc/apparmor.d/kiln'.%s",
        certain ? "AppArmor restricts user namespaces here."
                : "a security module restricts user namespaces, as AppArmor does on Ubuntu 24.04.",
        program, certain ? "" : "\nInside Docker, " CONTAINER_CURE);
}

/* The fifth field of a line of mountinfo is the mount point. For the caller to free. */
static char *find_cover(void)
{
    AUTO_BUFFER text = {0};
    AUTO_ERROR ignored = {0};
    file_read(AT_FDCWD, "/proc/self/mountinfo", 16 << 20, &text, &ignored);
    for (struct slice rest = buffer_slice(&text), line; slice_next_line(&rest, &line);) {
        struct slice point = {0};
        for (int i = 0; i < 5; i++)
            slice_next_word(&line, &point);
        struct slice below = point;
        /* The kernel keeps this one empty for the purpose, and so does not mind. */
        if (slice_skip_prefix(&below, "/proc/") && !slice_is(below, "sys/fs/binfmt_misc"))
            return slice_copy(point);
    }
    return NULL;
}

bool namespace_error_proc(struct error *error)
{
    AUTO_FREE char *cover = find_cover();
    return error_hint(error, "a mount covers %s, as in a container; 'umount -R' removes it, or %s",
                      cover ?: "a part of /proc", CONTAINER_CURE);
}

bool namespace_error_add_fallback(const struct error *refusal, struct error *error)
{
    AUTO_FREE char *hint = TAKE(error->hint);
    error_set(error, "%s\nthe next best way failed too: %s", refusal->message, error->message);
    if (refusal->hint && hint)
        return error_hint(error, "%s\nAlso, %s", refusal->hint, hint);
    return (refusal->hint || hint) && error_hint(error, "%s", refusal->hint ?: hint);
}
